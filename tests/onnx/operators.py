"""Small graphs in ONNX's own text form: operators and spellings that the exported networks do not reach."""

import numpy as np
import onnx.parser

FLOAT_MIN = "-3.4028235e38"
NORM = "m = ReduceMean<axes=[-1]>(x) c = Sub(x, m) s = Mul(c, c) v = ReduceMean<axes=[-1]>(s) p = Add(v, e) r = Sqrt(p)"
NORMED_SCORES = "n = LayerNormalization(x, g) k = Transpose<perm=[0,2,1]>(n) s = MatMul(n, k)"
MIX = "p = Softmax(t) y = MatMul(p, n)"

# Name: opset, the shape of x, constants (random if they have no value), nodes, and optionally how many attentions,
# norms and gated activations must be recognised.
GRAPHS = {
    "gemm": (13, "3,2", "float[3,4] w, float[4] b", "y = Gemm<transA=1, alpha=0.5, beta=2.0>(x, w, b)"),
    "gemm_of_two": (13, "2,3", "", "t = Tanh(x) y = Gemm<transB=1>(x, t)"),
    "matmul": (
        13,
        "2,3,2",
        "float[4,3] a, float[2,2,3] b, float[3] c",
        "s = MatMul(a,x) t = MatMul(s,b) y = MatMul(t,c)",
    ),
    "conv": (
        13,
        "2,4,5,4",
        "float[6,2,2,3] w, float[6] b",
        "y = Conv<group=2, dilations=[2,1], strides=[1,2], pads=[1,0,2,1]>(x, w, b)",
    ),
    "conv_1d": (13, "1,2,7", "float[3,2,4] w", 'y = Conv<auto_pad="SAME_LOWER", strides=[2]>(x, w)'),
    "conv_3d": (13, "1,1,3,3,3", "float[2,1,2,2,2] w", 'y = Conv<auto_pad="SAME_UPPER">(x, w)'),
    "average_pool": (
        19,
        "1,2,6,5",
        "",
        "y = AveragePool<kernel_shape=[3,2], strides=[2,2], pads=[1,0,1,0], ceil_mode=1>(x)",
    ),
    "average_pool_of_padding": (
        19,
        "1,1,6",
        "",
        "y = AveragePool<kernel_shape=[3], strides=[2], pads=[1,1], ceil_mode=1, count_include_pad=1>(x)",
    ),
    "max_pool": (
        13,
        "1,2,6,5",
        "",
        "y = MaxPool<kernel_shape=[2,3], dilations=[2,1], strides=[2,2], pads=[1,1,1,0], ceil_mode=1>(x)",
    ),
    "global_pools": (13, "1,2,3,3", "", "a = GlobalMaxPool(x) b = GlobalAveragePool(x) y = Concat<axis=1>(a, b)"),
    "reductions": (
        13,
        "2,3,2",
        "int64[1] i = {0}",
        "a = ReduceMax<axes=[1]>(x) b = ReduceMin<axes=[0,2]>(x) c = ReduceSum(x, i) d = ReduceL2(x)"
        " y = Sum(a, b, c, d)",
    ),
    "old_softmax": (11, "2,2,3", "", "a = Softmax(x) b = LogSoftmax<axis=2>(x) y = Add(a, b)"),
    "softmax": (13, "2,3,2", "", "a = Softmax<axis=1>(x) b = LogSoftmax<axis=0>(x) y = Add(a, b)"),
    "bends": (
        14,
        "8",
        "float[8] s",
        "a = Abs(x) b = PRelu(x, s) c = Elu<alpha=0.5>(x) d = HardSigmoid<alpha=2.0>(x) e = HardSwish(x)"
        " y = Sum(a, b, c, d, e)",
    ),
    "extremes": (13, "2,4", "float[4] c", "n = Neg(x) a = Max(x, n, c) b = Min(c, x) y = Sub(a, b)"),
    "old_clip": (9, "8", "", "a = Clip<min=-0.25, max=0.5>(x) b = Clip<max=0.125>(x) y = Add(a, b)"),
    "powers": (
        13,
        "4",
        "float t = {3}, float h = {-0.5}",
        "e = Exp(x) a = Pow(x, t) b = Pow(e, h) c = Div(x, e) d = Reciprocal(e) f = Erf(x) g = Sqrt(e)"
        " y = Sum(a, b, c, d, f, g)",
    ),
    "slice": (
        13,
        "4,5",
        "int64[2] s = {-1,1}, int64[2] e = {-99,9223372036854775807}, int64[2] a = {1,0}, int64[2] t = {-2,2}",
        "y = Slice(x, s, e, a, t)",
    ),
    "old_moves": (
        9,
        "3,4",
        "",
        "a = Slice<starts=[1], ends=[3]>(x) b = Pad<pads=[1,0,0,2], value=2.0>(a) c, d = Split<axis=1, split=[5,1]>(b)"
        " e = Unsqueeze<axes=[0,3]>(c) f = Squeeze<axes=[0]>(e) y = Transpose(f)",
    ),
    "pads": (
        19,
        "3,3",
        "int64[4] p = {1,0,0,2}",
        'a = Pad<mode="reflect">(x, p) b = Pad<mode="edge">(a, p) y = Pad<mode="wrap">(b, p)',
    ),
    "gathers": (
        14,
        "3,3",
        "int64[2,2] i = {2,-1,0,1}",
        "a = Gather<axis=1>(x, i) b = GatherElements(x, i) c = GatherND(x, i) d = Trilu(b) y = Sum(a, b, c, d)",
    ),
    "shape_arithmetic": (
        15,
        "2,3,2",
        "int64[1] m = {-1}, int64[1] f = {4}, int64[2] r = {2,1}",
        "s = Shape<start=1>(x) p = ReduceProd(s) q = Div(p, f) o = Mod(p, f) w = Add(q, o) n = Concat<axis=0>(m, w)"
        " t = Reshape(x, n) y = Tile(t, r)",
    ),
    "range": (
        13,
        "4",
        "float a = {0}, float b = {2}, float c = {0.5}, int64 i = {0}",
        "r = Range(a, b, c) s = CumSum(r, i) g = Greater(s, c) y = Where(g, x, s)",
    ),
    "if": (
        13,
        "3",
        "int64 t = {3}",
        "s = Size(x) c = Equal(s, t) y = If(c) <then_branch = a () => (float[3] u) { u = Neg(x) },"
        " else_branch = b () => (float[3] v) { v = Identity(x) }>",
    ),
    "group_norms": (
        21,
        "1,4,3",
        "float[4] w, float[4] b",
        "a = InstanceNormalization(x, w, b) c = GroupNormalization<num_groups=2>(x, w, b) y = Add(a, c)",
        (0, 2, 0),
    ),
    "rms_norm": (23, "2,4", "float[4] w", "y = RMSNormalization(x, w)", (0, 1, 0)),
    "rms_norm_in_pieces": (
        13,
        "2,4",
        "float e = {0.001}, float t = {2}",
        "s = Pow(x, t) v = ReduceMean<axes=[-1]>(s) p = Add(v, e) r = Sqrt(p) i = Reciprocal(r) y = Mul(x, i)",
        (0, 1, 0),
    ),
    "norm_in_pieces": (13, "2,4", "float e = {0.001}", NORM + " y = Div(c, r)", (0, 1, 0)),
    "not_a_norm": (13, "2,4", "float e = {0.001}", NORM + " y = Div(x, r)"),
    "norm_of_columns": (13, "4,4", "float e = {0.001}", NORM.replace("[-1]", "[0]") + " y = Div(c, r)"),
    "not_a_gelu": (13, "6", "float r = {1.4}, float o = {1}", "d = Div(x, r) e = Erf(d) a = Add(e, o) y = Mul(x, a)"),
    "not_a_silu": (13, "6", "float r = {1.702}", "d = Mul(x, r) s = Sigmoid(d) y = Mul(x, s)"),
    "masked_fill": (
        17,
        "1,3,4",
        f"float[4] g, bool[3] h = {{0,1,0}}, float l = {{{FLOAT_MIN}}}",
        f"{NORMED_SCORES} t = Where(h, l, s) {MIX}",
        (1, 1, 0),
    ),
    "not_a_mask": (17, "1,3,4", "float[4] g, float[3] b = {0,-2,0}", f"{NORMED_SCORES} t = Add(s, b) {MIX}", (0, 1, 0)),
    "not_one_scale": (
        17,
        "1,3,4",
        "float[4] g, float[3] b = {1,2,1}",
        f"{NORMED_SCORES} t = Mul(s, b) {MIX}",
        (0, 1, 0),
    ),
    "shared_heads": (
        23,
        "1,3,8",
        "float[8,4] w",
        "k = MatMul(x, w) y = Attention<q_num_heads=4, kv_num_heads=2, is_causal=1>(x, k, k)",
        (1, 0, 0),
    ),
}


def cases():
    for name, (opset, shape, constants, nodes, *fused) in GRAPHS.items():
        random = np.random.default_rng(1)
        header = f'<ir_version: 10, opset_import: ["": {opset}]>'
        model = onnx.parser.parse_model(f"{header} g (float[{shape}] x) => (float[] y) <{constants}> {{{nodes}}}")
        for info in model.graph.value_info:
            extents = [dim.dim_value for dim in info.type.tensor_type.shape.dim]
            if info.name not in [tensor.name for tensor in model.graph.initializer]:
                values = (random.integers(-16, 17, extents) / 16).astype("float32")
                model.graph.initializer.append(onnx.numpy_helper.from_array(values, info.name))
        x = random.uniform(-1, 1, [int(extent) for extent in shape.split(",")]).astype("float32")
        yield name, model, {"x": x}, fused[0] if fused else (0, 0, 0)
