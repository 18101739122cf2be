"""Every question, on models whose answers are known, and beside the command."""

import gzip
import json
import os
import signal
import struct
import tarfile
import threading

import deept
import numpy as np
import pandas
import pytest
import torch

ORIGIN = [[0.0, 0.0]]
IDS = np.array([[2, 40, 700, 50, 3]])


def test_each_question_on_a_plane(plane):
    assert deept.certify(plane, ORIGIN, norm=2, radius=0.1).margin == pytest.approx(0.5)
    assert deept.certify(plane, ORIGIN, norm=2, radius=0.1, label=0).verdict == "misclassified"
    broken = deept.certify(plane, ORIGIN, norm="inf", radius=0.2, attack=True)
    assert (broken.verdict, broken.witness.prediction, broken.witness.input.shape) == ("falsified", 0, (1, 2))
    for options, exact in (({}, 1 / 7), ({"features": 1}, 1 / 4), ({"scale": [2, 0.5]}, 1 / 8), ({"within": 0.7}, 0.1)):
        assert deept.radius(plane, ORIGIN, norm=np.inf, **options).radius == pytest.approx(exact, rel=0.01)
    assert deept.attack(plane, ORIGIN, norm=1).witness.distance == pytest.approx(1 / 4, rel=0.01)
    assert deept.attack(plane, ORIGIN, norm=1, radius=0.2).witness is None
    assert np.allclose(deept.bounds(plane, ORIGIN, norm=2, radius=1), [[[-5, 1]], [[5, 1]]])


def test_a_bad_argument_is_named(plane):
    for message, x, options in (
        ("norm must be", ORIGIN, {"norm": 3}),
        ("radius must be", ORIGIN, {"radius": -1}),
        ("backend must be", ORIGIN, {"backend": "cuda"}),
        ("a build with CUDA", ORIGIN, {"backend": "thrust"}),
        ("label 2 is not", ORIGIN, {"label": 2}),
        ("`top` 2 says nothing", ORIGIN, {"top": 2}),
        ("flatnonzero", ORIGIN, {"features": [True, False]}),
        ("holds a batch", np.zeros((3, 2)), {}),
        ("does not broadcast", ORIGIN, {"scale": [[1], [2]]}),
        ("fails on", np.zeros((1, 3)), {}),
        ("tokenize", "a fun film", {}),
        ("finite", [[np.nan, 0]], {}),
    ):
        with pytest.raises(ValueError, match=message):
            deept.certify(plane, x, **{"norm": 2, "radius": 0.1} | options)
    with pytest.raises(TypeError, match="no keyword 'eps'"):
        deept.radius(plane, ORIGIN, norm=2, eps=0.1)


def test_an_iterable_gives_a_bar_a_table_and_a_file_that_resumes(plane, tmp_path, capsys):
    data = torch.utils.data.TensorDataset(
        torch.tensor([[0.0, 0], [0.1, 0.1], [1, 1], [np.nan, 0]]), torch.tensor([1, 1, 1, 0])
    )
    file = tmp_path / "run.jsonl"

    def run(radius=0.1):
        return deept.certify(plane, torch.utils.data.DataLoader(data, 3), norm=2, radius=radius, output=file)

    results = run()
    assert "4 of 4" in capsys.readouterr().err
    assert list(pandas.DataFrame(results).verdict) == ["certified", "unknown", "misclassified", "error"]
    assert "<td>misclassified</td>" in results._repr_html_() and "1 certified" in repr(results)
    header, *lines = file.read_text().splitlines()
    kept = next(line for line in lines if json.loads(line)["index"] == 1)
    file.write_text(f"{header}\n{kept}\n")
    again = run()
    assert again[1] == results[1] and [each.verdict for each in again] == [each.verdict for each in results]
    with pytest.raises(ValueError, match="`radius` was 0.1"):
        run(0.2)


def test_an_iterable_is_read_as_it_was_given(plane):
    buffer = np.zeros((1, 2))
    reused = (np.add(buffer, 1, out=buffer) for _ in range(2))
    assert [each.logits[0] for each in deept.predict(plane, reused)] == [7, 14]
    batch = {"input": torch.zeros(2, 2), "labels": torch.tensor([1, 0])}
    assert [each.verdict for each in deept.certify(plane, [batch], norm=2, radius=0.1)] == [
        "certified",
        "misclassified",
    ]
    with pytest.raises(ValueError, match="holds a batch"):
        deept.predict(plane, [np.zeros((3, 2))])


def test_a_folder_gives_the_commands_radius_and_its_results_file(models, command, tmp_path):
    folder, file = models / "sst-3-narrow", tmp_path / "run.jsonl"
    (theirs,) = command(
        "radius", folder, "--ids", IDS.tolist(), "--norm", 2, "--position", 2, "--narrowings", 0, "--json"
    )
    ours = deept.radius(folder, IDS, norm=2, position=2, narrowings=0, output=file)
    assert ours.radius == pytest.approx(theirs["radius"], rel=1e-3)
    assert "1 (100%)" in command("report", file)


def test_tokens_move_in_turn_or_become_synonyms(models):
    model = deept.load(models / "sst-3-narrow")
    assert [each.position for each in deept.certify(model, IDS, norm=2, radius=0.01)] == [0, 1, 2, 3, 4]
    assert len(deept.explain(model, IDS, norm=2, radius=0.01, position=[1, 2]).layers) == 3
    words = {word: k for k, word in enumerate((models / "sst-3-narrow/vocab.txt").read_text().splitlines())}
    sentence = [[words[word] for word in ("[CLS]", "a", "fun", "film", ".", "[SEP]")]]
    assert deept.certify(model, sentence, synonyms={3: [words["movie"]]}, label="positive").verdict == "certified"
    broken = deept.certify(model, sentence, synonyms={2: [[words["very"], words["dull"]]]})
    assert (broken.verdict, broken.witness.ids[2:4]) == ("falsified", [words["very"], words["dull"]])


def test_an_onnx_file_gives_onnxruntimes_outputs(models, tmp_path):
    with tarfile.open(models.parents[1] / "tests/onnx/models.tar.gz") as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive}
    (tmp_path / "bert.onnx.gz").write_bytes(gzip.compress(files["bert-script-14.onnx"]))
    for name in ("cnn-export-18.onnx", "cnn-export-18.onnx.data"):
        (tmp_path / name).write_bytes(files[name])
    for name, path in (("bert-script-14", "bert.onnx.gz"), ("cnn-export-18", "cnn-export-18.onnx")):
        x, y = (np.array(line.split(), float) for line in files[name + ".txt"].splitlines()[1:3])
        assert np.allclose(deept.predict(tmp_path / path, x[None]).logits, y, atol=1e-5)
    (tmp_path / "bad.onnx").write_text("hello")
    with pytest.raises(deept.ModelError, match="bad.onnx"):
        deept.load(tmp_path / "bad.onnx")


def test_verify_takes_a_module(plane, tmp_path):
    query = "".join(f"(declare-const {name} Real)" for name in ("X_0", "X_1", "Y_0", "Y_1"))
    query += "".join(f"(assert (<= 0 X_{k} 0.1))" for k in (0, 1))
    answers = []
    for level in (0.8, 0.6):
        (tmp_path / "p.vnnlib").write_text(f"{query} (assert (>= Y_0 {level}))")
        answers.append(deept.verify(tmp_path / "p.vnnlib", plane))
    assert [each.answer for each in answers] == ["unsat", "sat"]
    assert answers[1].witness.input @ [3, 4] >= 0.6


def test_a_mondeq_has_a_lipschitz_constant(tmp_path):
    """z = relu(3a + 4b - z), and the logits are z and 1."""
    weights = {"U": [[3, 4]], "W": [[-1]], "C": [[1], [0]], "u": [0], "c": [0, 1]}
    header, data = {}, b""
    for name, values in weights.items():
        start, data = len(data), data + np.array(values, float).tobytes()
        header[name] = {"dtype": "F64", "shape": np.shape(values), "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    (tmp_path / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)
    (tmp_path / "config.json").write_text(
        '{"model_type": "mondeq", "input_size": 2, "hidden_size": 1, "num_labels": 2}'
    )
    assert deept.lipschitz(tmp_path, norm=2).lipschitz == pytest.approx(2.5, rel=0.01)


def test_ctrl_c_stops_a_long_call_and_stores_nothing_cut_short(models, tmp_path):
    """The call would take many minutes, and the timer needs the GIL."""
    file, long = tmp_path / "run.jsonl", np.arange(100, 160)[None]
    threads = threading.active_count()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell has its background jobs ignore it
    timer = threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        deept.radius(models / "sst-3-narrow", long, norm="inf", tolerance=1e-9, output=file)
    timer.join()
    assert threading.active_count() == threads and "timed_out" not in file.read_text()
