import enum
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated

import numpy
from numpy.typing import NDArray

version: str = "0.2.0"

class Operators:
    def __init__(self, name: str, graph: object, opset: int) -> None: ...
    @property
    def input_names(self) -> list[str]: ...
    @property
    def main_input(self) -> str: ...

class Allowance:
    def __init__(self) -> None: ...
    @property
    def threads(self) -> int: ...
    @threads.setter
    def threads(self, arg: int, /) -> None: ...
    @property
    def stopped(self) -> bool: ...
    def stop(self) -> None: ...

class Command(enum.Enum):
    predict = 0

    certify = 1

    radius = 2

    bounds = 3

    lipschitz = 4

    verify = 5

class Arithmetic(enum.Enum):
    float32 = 0

    float64 = 1

    rigorous = 2

class Norm(enum.Enum):
    l1 = 0

    l2 = 1

    linf = 2

class MethodChoices:
    @property
    def max_symbols(self) -> int | None: ...
    @max_symbols.setter
    def max_symbols(self, arg: int | None, /) -> None: ...
    @property
    def narrowings(self) -> int | None: ...
    @narrowings.setter
    def narrowings(self, arg: int | None, /) -> None: ...
    @property
    def no_sum_refinement(self) -> bool: ...
    @no_sum_refinement.setter
    def no_sum_refinement(self, arg: bool, /) -> None: ...
    @property
    def lp_first(self) -> bool: ...
    @lp_first.setter
    def lp_first(self, arg: bool, /) -> None: ...

class Request:
    def __init__(self) -> None: ...
    def complete(self) -> None: ...
    def set_operators(self, operators: Operators) -> None: ...
    @property
    def command(self) -> Command: ...
    @command.setter
    def command(self, arg: Command, /) -> None: ...
    @property
    def model(self) -> str: ...
    @model.setter
    def model(self, arg: str, /) -> None: ...
    @property
    def query(self) -> str: ...
    @query.setter
    def query(self, arg: str, /) -> None: ...
    @property
    def array_shapes(self) -> dict[str, list[int]]: ...
    @array_shapes.setter
    def array_shapes(self, arg: Mapping[str, Sequence[int]], /) -> None: ...
    @property
    def norm(self) -> Norm: ...
    @norm.setter
    def norm(self, arg: Norm, /) -> None: ...
    @property
    def radius(self) -> float: ...
    @radius.setter
    def radius(self, arg: float, /) -> None: ...
    @property
    def positions(self) -> list[int]: ...
    @positions.setter
    def positions(self, arg: Sequence[int], /) -> None: ...
    @property
    def features(self) -> list[int]: ...
    @features.setter
    def features(self, arg: Sequence[int], /) -> None: ...
    @property
    def feature_names(self) -> list[str]: ...
    @feature_names.setter
    def feature_names(self, arg: Sequence[str], /) -> None: ...
    @property
    def scale(self) -> list[float]: ...
    @scale.setter
    def scale(self, arg: Sequence[float], /) -> None: ...
    @property
    def clip(self) -> bool: ...
    @clip.setter
    def clip(self, arg: bool, /) -> None: ...
    @property
    def within(self) -> float | None: ...
    @within.setter
    def within(self, arg: float | None, /) -> None: ...
    @property
    def top(self) -> int | None: ...
    @top.setter
    def top(self, arg: int | None, /) -> None: ...
    @property
    def threshold(self) -> float | None: ...
    @threshold.setter
    def threshold(self, arg: float | None, /) -> None: ...
    @property
    def read(self) -> int | None: ...
    @read.setter
    def read(self, arg: int | None, /) -> None: ...
    @property
    def output_name(self) -> str | None: ...
    @output_name.setter
    def output_name(self, arg: str | None, /) -> None: ...
    @property
    def synonyms(self) -> bool: ...
    @synonyms.setter
    def synonyms(self, arg: bool, /) -> None: ...
    @property
    def box(self) -> bool: ...
    @box.setter
    def box(self, arg: bool, /) -> None: ...
    @property
    def enumerate(self) -> bool: ...
    @enumerate.setter
    def enumerate(self, arg: bool, /) -> None: ...
    @property
    def method(self) -> str: ...
    @method.setter
    def method(self, arg: str, /) -> None: ...
    @property
    def choices(self) -> MethodChoices: ...
    @choices.setter
    def choices(self, arg: MethodChoices, /) -> None: ...
    @property
    def start(self) -> float | None: ...
    @start.setter
    def start(self, arg: float | None, /) -> None: ...
    @property
    def tolerance(self) -> float | None: ...
    @tolerance.setter
    def tolerance(self, arg: float | None, /) -> None: ...
    @property
    def converge(self) -> bool: ...
    @converge.setter
    def converge(self, arg: bool, /) -> None: ...
    @property
    def attack(self) -> bool: ...
    @attack.setter
    def attack(self, arg: bool, /) -> None: ...
    @property
    def only_attack(self) -> bool: ...
    @only_attack.setter
    def only_attack(self, arg: bool, /) -> None: ...
    @property
    def explain(self) -> bool: ...
    @explain.setter
    def explain(self, arg: bool, /) -> None: ...
    @property
    def timeout(self) -> float | None: ...
    @timeout.setter
    def timeout(self, arg: float | None, /) -> None: ...
    @property
    def thrust(self) -> bool: ...
    @thrust.setter
    def thrust(self, arg: bool, /) -> None: ...
    @property
    def arithmetic(self) -> Arithmetic: ...
    @arithmetic.setter
    def arithmetic(self, arg: Arithmetic, /) -> None: ...
    @property
    def float32_inference(self) -> bool: ...
    @float32_inference.setter
    def float32_inference(self, arg: bool, /) -> None: ...

class LoadedModel:
    def __init__(self, request: Request, allowance: Allowance) -> None: ...
    @property
    def class_names(self) -> list[str]: ...
    @property
    def is_wide(self) -> bool: ...
    @property
    def takes_ids(self) -> bool: ...
    @property
    def output_shape(self) -> list[int]: ...

class Run:
    def __init__(self, request: Request, loaded: LoadedModel, allowance: Allowance) -> None: ...
    def run(
        self,
        index: int,
        finished: Mapping[int | None, float],
        arrays: Mapping[str, Annotated[NDArray[numpy.float64], dict(order="C", device="cpu", writable=False)]],
        label: int | None,
        synonyms: Mapping[int, Sequence[Sequence[int]]],
        allowance: Allowance,
        emit: Callable[[str], None],
    ) -> None: ...

class ResultsFile:
    def __init__(self, path: str, run: Run, model_hash: str, hashes: Mapping[str, str], inputs: int) -> None: ...
    def take_earlier(self) -> list[str]: ...
    def append(self, line: str) -> None: ...
    def close(self) -> None: ...

def verify(request: Request, allowance: Allowance) -> str: ...
def weights_in(path: str) -> str: ...
def lipschitz(request: Request, allowance: Allowance) -> str: ...
def limit_memory(size: str | None) -> None: ...

class Zonotope:
    """
    A set of arrays. Zonotopes that come from one region share its symbols, so z - z is 0.

    All its arithmetic is rigorous. Operators take zonotopes, arrays and numbers, with NumPy's broadcasting.
    """

    @staticmethod
    def point(value: object) -> Zonotope:
        """The set that holds value alone."""

    @staticmethod
    def ball(centre: object, radius: object, norm: object = 2, rows: Sequence[int] | None = None) -> Zonotope:
        """
        A ball of norm 1, 2 or 'inf' around centre, or one around each of rows. The radius may be an array.
        """

    @staticmethod
    def box(lower: object, upper: object) -> Zonotope:
        """Every array between lower and upper."""

    @property
    def shape(self) -> tuple: ...
    @property
    def centre(self) -> NDArray[numpy.float64]: ...
    @property
    def symbols(self) -> int:
        """How many noise symbols it has."""

    @property
    def T(self) -> Zonotope:
        """With its last two axes swapped."""

    def bounds(self) -> tuple[NDArray[numpy.float64], NDArray[numpy.float64]]:
        """
        The least and greatest value of each entry. They are infinite where it overflows or may be undefined.
        """

    def explain(self) -> dict[str, float]:
        """The mean half-width, by its cause."""

    def recorded(self) -> Zonotope:
        """
        The same set, such that lower_margin can walk back through all that is computed from it.
        """

    def reshape(self, *shape) -> Zonotope:
        """As NumPy's."""

    def transpose(self, axes: Sequence[int]) -> Zonotope:
        """Axis a of the result is axis axes[a]."""

    def sum(self, axis: int = -1) -> Zonotope:
        """Along an axis, which stays, with one entry."""

    def mean(self, axis: int = -1) -> Zonotope:
        """Along an axis, which stays, with one entry."""

    def __repr__(self) -> str: ...

    __array_ufunc__: None = None

    def __add__(self, arg: object, /) -> Zonotope: ...
    def __radd__(self, arg: object, /) -> Zonotope: ...
    def __sub__(self, arg: object, /) -> Zonotope: ...
    def __rsub__(self, arg: object, /) -> Zonotope: ...
    def __mul__(self, arg: object, /) -> Zonotope: ...
    def __rmul__(self, arg: object, /) -> Zonotope: ...
    def __truediv__(self, arg: object, /) -> Zonotope: ...
    def __rtruediv__(self, arg: object, /) -> Zonotope: ...
    def __matmul__(self, arg: object, /) -> Zonotope: ...
    def __rmatmul__(self, arg: object, /) -> Zonotope: ...
    def __neg__(self) -> Zonotope: ...
    def __abs__(self) -> Zonotope: ...
    def __pow__(self, arg: float, /) -> Zonotope: ...
    def __getitem__(self, key: object | None) -> Zonotope: ...
    def __len__(self) -> int: ...

def relu(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def sigmoid(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def silu(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def gelu(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def gelu_tanh(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def selu(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def softplus(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def mish(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def erf(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def exp(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def log(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def reciprocal(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def square(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def sqrt(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def inverse_sqrt(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def sin(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def cos(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def atan(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def sign(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def floor(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def ceil(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def round(x: Zonotope) -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def tanh(x: Zonotope, method: str = "tight") -> Zonotope:
    """Applies the function to each entry of a zonotope."""

def leaky_relu(x: Zonotope, slope: float = 0.01) -> Zonotope:
    """x where it is positive, and slope x elsewhere."""

def elu(x: Zonotope, alpha: float = 1.0) -> Zonotope:
    """x where it is positive, and alpha (exp(x) - 1) elsewhere."""

def clamp(x: Zonotope, least: float, most: float) -> Zonotope:
    """Holds each entry between two numbers."""

def quantise(x: Zonotope, scale: float, zero_point: int = 0, least: int = -128, most: int = 127) -> Zonotope:
    """Rounds to the grid of a quantised type, and back."""

def round_to(x: Zonotope, type: str) -> Zonotope:
    """Covers a cast to float16, bfloat16 or float32."""

def arg_max(x: Zonotope) -> Zonotope:
    """The index of each row's largest entry."""

def log_softmax(x: Zonotope) -> Zonotope:
    """
    The logarithm of the softmax of each row. The differences within a row stay exact.
    """

def softmax(x: Zonotope, method: str = "tight") -> Zonotope:
    """
    The softmax of each row. The method is 'tight', or the paper's 'fast' or 'precise'.
    """

def maximum(a: object, b: object) -> Zonotope:
    """The larger of each pair of entries."""

def minimum(a: object, b: object) -> Zonotope:
    """The smaller of each pair of entries."""

def greater(a: object, b: object) -> Zonotope:
    """
    1 where the comparison of a with b holds, and 0 elsewhere. Each is a zonotope, an array or a number.
    """

def greater_equal(a: object, b: object) -> Zonotope:
    """
    1 where the comparison of a with b holds, and 0 elsewhere. Each is a zonotope, an array or a number.
    """

def less(a: object, b: object) -> Zonotope:
    """
    1 where the comparison of a with b holds, and 0 elsewhere. Each is a zonotope, an array or a number.
    """

def less_equal(a: object, b: object) -> Zonotope:
    """
    1 where the comparison of a with b holds, and 0 elsewhere. Each is a zonotope, an array or a number.
    """

def equal(a: object, b: object) -> Zonotope:
    """
    1 where the comparison of a with b holds, and 0 elsewhere. Each is a zonotope, an array or a number.
    """

def product(a: Zonotope, b: Zonotope, method: str = "tight") -> Zonotope:
    """
    a * b, entry by entry. The method is 'tight', or the paper's 'fast' or 'precise'.
    """

def matmul(a: Zonotope, b: Zonotope, method: str = "tight") -> Zonotope:
    """a @ b: (..., n, k) and (..., k, m) give (..., n, m)."""

def dot_product(a: Zonotope, b: Zonotope, method: str = "tight") -> Zonotope:
    """
    Every row of a with every row of b: (..., n, k) and (..., m, k) give (..., n, m).
    """

def where(condition: Zonotope, a: object, b: object) -> Zonotope:
    """a where the condition is 1, and b where it is 0."""

def einsum(equation: str, a: object, b: object | None = None) -> Zonotope:
    """As NumPy's, of one or two operands."""

def concatenate(parts: Iterable, axis: int = 0) -> Zonotope:
    """Joins zonotopes or arrays along an axis, as NumPy does."""

def linear(x: Zonotope, weight: object, bias: object | None = None) -> Zonotope:
    """x @ weight.T + bias."""

def activate_then_linear(x: Zonotope, activation: str, weight: object, bias: object | None = None) -> Zonotope:
    """
    'relu', 'gelu', 'gelu_tanh', 'sigmoid', 'silu' or 'tanh', then linear. One step is tighter for GELU.
    """

def layer_norm(
    x: Zonotope,
    weight: object | None = None,
    bias: object | None = None,
    epsilon: float = 1e-05,
    kind: str = "standard",
    method: str = "tight",
) -> Zonotope:
    """
    Normalises each row. The kind is 'standard', 'rms', or 'mean', which divides by nothing.
    """

def attend(
    q: Zonotope, k: Zonotope, v: Zonotope, heads: int = 1, mask: object | None = None, method: str = "tight"
) -> Zonotope:
    """
    Scaled dot-product attention on (tokens, features). The mask is true for the tokens that each query may see.
    """

def split_heads(x: Zonotope, heads: int) -> Zonotope:
    """(tokens, heads * size) to (heads, tokens, size)."""

def merge_heads(x: Zonotope) -> Zonotope:
    """The reverse of split_heads."""

def mean_pool(x: Zonotope, mask: object | None = None) -> Zonotope:
    """The mean of the tokens that the mask shows."""

def rnn(
    x: Zonotope, weight_ih: object, weight_hh: object, bias_ih: object | None = None, bias_hh: object | None = None
) -> Zonotope:
    """
    One of PyTorch's layers, from (steps, inputs) to each step's hidden state.
    """

def gru(
    x: Zonotope, weight_ih: object, weight_hh: object, bias_ih: object | None = None, bias_hh: object | None = None
) -> Zonotope:
    """
    One of PyTorch's layers, from (steps, inputs) to each step's hidden state.
    """

def lstm(
    x: Zonotope, weight_ih: object, weight_hh: object, bias_ih: object | None = None, bias_hh: object | None = None
) -> Zonotope:
    """
    One of PyTorch's layers, from (steps, inputs) to each step's hidden state.
    """

def equilibrium(x: Zonotope, feedback: object, weight: object, bias: object | None = None) -> Zonotope:
    """The z with z = relu(feedback @ z + weight @ x + bias)."""

def convolution(
    x: Zonotope,
    weight: object,
    bias: object | None = None,
    stride: object = 1,
    padding: object = 0,
    dilation: object = 1,
    groups: int = 1,
) -> Zonotope:
    """
    As PyTorch's, on (channels, ...). Stride, padding and dilation are a number, or one for each axis.
    """

def transposed_convolution(
    x: Zonotope,
    weight: object,
    bias: object | None = None,
    stride: object = 1,
    padding: object = 0,
    dilation: object = 1,
    groups: int = 1,
) -> Zonotope:
    """
    As PyTorch's, on (channels, ...). Stride, padding and dilation are a number, or one for each axis.
    """

def max_pool(x: Zonotope, size: object, stride: object | None = None, padding: object = 0) -> Zonotope:
    """
    As PyTorch's, on (channels, ...). Without a stride, a window moves by its size.
    """

def average_pool(x: Zonotope, size: object, stride: object | None = None, padding: object = 0) -> Zonotope:
    """
    As PyTorch's, on (channels, ...). Without a stride, a window moves by its size.
    """

def batch_norm(
    x: Zonotope, mean: object, variance: object, weight: object, bias: object, epsilon: float = 1e-05
) -> Zonotope:
    """Batch normalisation with stored statistics, on (channels, ...)."""

def resize(x: Zonotope, shape: Sequence[int], mode: str = "nearest") -> Zonotope:
    """
    x stretched to shape, which has all its axes. The mode is 'nearest', 'linear' or 'linear_align_corners'.
    """

def patches(image: Zonotope, size: int) -> Zonotope:
    """
    Cuts (channels, height, width) into a row for each square of size pixels a side, as a ViT does.
    """

def add_noise(x: Zonotope, radii: object, label: str = "noise") -> Zonotope:
    """Lets each entry move by up to its radius, through a new symbol."""

def reduce_symbols(x: Zonotope, max_symbols: int) -> Zonotope:
    """A larger set with fewer symbols."""

def lower_margin(logits: Zonotope, label: int) -> float:
    """
    A lower bound on the label's lead over every other class. If it is positive, the label is certified.
    """
