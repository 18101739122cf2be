"""Rerun the DeepT paper's experiments on a folder of models, and print their tables in Markdown.

The folder may hold sst-3, sst-6, sst-12, sst-3-wide, sst-3-narrow, sst-3-layernorm, sst-3-robust, mnist-vit and
mnist-mlp-1v7. A table says so where its model or data is missing.
"""

import argparse
import functools
import itertools
import json
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

Result = dict[str, Any]
Variants = dict[str, Sequence[str]]
NORMS = ("1", "2", "inf")
TEXT_MODELS = ("sst-3", "sst-6", "sst-12", "sst-3-wide", "sst-3-narrow", "sst-3-layernorm")
MOST_TOKENS = 12
SENTENCES_READ = 400  # enough to hold the short ones
FAST = ("--method", "fast", "--arithmetic", "float32")  # as in the paper
ATTACK = (*FAST, "--tolerance", "0.2", "--attack")  # a rough radius is enough for it to start from


def mean_of(key: str, results: Sequence[Result]) -> str:
    values = [result[key] for result in results if key in result]
    return f"{statistics.mean(values):.3g}" if values else "skipped"


class Experiments:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.run = functools.cache(self.run_once)

    def run_once(self, command: str, model: str, *options: str) -> list[Result]:
        line = [self.args.deept, command, str(self.args.models / model), *options, *self.args.options, "--json"]
        done = subprocess.run(line, capture_output=True, text=True)
        results = [json.loads(text) for text in done.stdout.splitlines()]
        if not results:
            sys.exit(done.stderr.strip())
        return results

    def has(self, model: str) -> bool:
        data = self.args.images if model.startswith("mnist") else self.args.sentences
        return (self.args.models / model).is_dir() and bool(data)

    def right_answers(self, model: str, *options: str) -> dict[int, Result]:
        """By the input's index. The 1-versus-7 model refuses other digits."""
        results = self.run("predict", model, *options)
        return {r["index"]: r for r in results if "prediction" in r and r["prediction"] == r.get("label")}

    def places(self, model: str) -> Sequence[Sequence[str]]:
        """The first inputs that the model gets right. All text models get the same, and the middle token moves."""
        if model.startswith("mnist"):
            data = ("--data", self.args.images, "--labels", self.args.labels)
            right = self.right_answers(model, *data, "--first", str(10 * self.args.first))
            return [(*data, "--index", str(index)) for index in right][: self.args.first]
        data = ("--data", self.args.sentences, "--first", str(SENTENCES_READ))
        first, *others = (self.right_answers(each, *data) for each in TEXT_MODELS if self.has(each))
        lengths = {index: len(r["tokens"]) for index, r in first.items() if all(index in right for right in others)}
        return [
            ("--data", self.args.sentences, "--index", str(index), "--position", str((length - 1) // 2))
            for index, length in lengths.items()
            if length <= MOST_TOKENS
        ][: self.args.first]

    def searches(self, model: str, options: Sequence[str]) -> list[Result]:
        places = self.places(model) if self.has(model) else []
        return [result for place in places for result in self.run("radius", model, *place, *options)]

    def radii(self, models: Sequence[str], variants: Variants, norms: Sequence[str] = NORMS) -> Iterator[str]:
        """The mean radius of each variant, its least, and its mean time. Those of `tight` and the attack follow."""
        variants = {**variants, "`tight`": ()}
        yield "| Model | Norm | " + " | ".join(f"{name} | least | s" for name in variants) + " | Attack |"
        yield "|---|---|" + "---|---|---|" * len(variants) + "---|"
        for model, norm in itertools.product(models, norms):
            cells = [model, norm]
            for options in variants.values():
                results = self.searches(model, ["--norm", norm, *options])
                least = f"{min(r['radius'] for r in results):.3g}" if results else "skipped"
                cells += [mean_of("radius", results), least, mean_of("seconds", results)]
            attacked = self.searches(model, ["--norm", norm, *ATTACK])
            yield "| " + " | ".join([*cells, mean_of("attack_radius", attacked)]) + " |"

    def synonyms(self) -> Iterator[str]:
        yield "| Method | Region | Certified | Sentences | s |\n|---|---|---|---|---|"
        for name, region, options in (("`fast`", "box", FAST), ("`fast`", "hull", FAST), ("`tight`", "hull", ())):
            if not ((self.args.models / "sst-3-robust").is_dir() and self.args.synonyms):
                yield f"| {name} | {region} | skipped | | |"
                continue
            threat = ("--data", self.args.synonyms, "--threat", "synonyms", "--region", region)
            results = self.run("certify", "sst-3-robust", *threat, *options)
            certified = sum(result["verdict"] == "certified" for result in results)
            yield f"| {name} | {region} | {certified} | {len(results)} | {mean_of('seconds', results)} |"

    def tables(self) -> dict[str, Iterator[str]]:
        fast: Variants = {"`fast`": FAST}
        stronger = {f"`{name}`": ("--method", name, "--arithmetic", "float32") for name in ("combined", "precise")}
        weaker: Variants = {
            "lp first": (*FAST, "--dual-norm-order", "lp-first"),
            "No refinement": (*FAST, "--no-sum-refinement"),
        }
        return {
            "Depth, width and normalisation (Tables 1, 3 and 7)": self.radii(
                ["sst-3", "sst-6", "sst-12", "sst-3-wide", "sst-3-layernorm"], fast
            ),
            "Fast, Combined and Precise (Tables 4 and 14)": self.radii(["sst-3-narrow"], {**fast, **stronger}),
            "Dual-norm order and sum refinement (Tables 6 and 13)": self.radii(["sst-3"], {**fast, **weaker}),
            "Synonyms (Table 8)": self.synonyms(),
            "Vision Transformer (Table 11)": self.radii(["mnist-vit"], fast),
            "MLP (Table 10)": self.radii(["mnist-mlp-1v7"], fast, ["2"]),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path)
    parser.add_argument("--deept", default="build/deept")
    parser.add_argument("--sentences", help="the SST test sentences, with their labels")
    parser.add_argument("--synonyms", help="sentences with synonyms, as JSON Lines")
    parser.add_argument("--images", help="the MNIST test images")
    parser.add_argument("--labels", help="their labels")
    parser.add_argument("--first", type=int, default=10, help="how many sentences, and how many images")
    parser.add_argument(
        "--options", nargs=argparse.REMAINDER, default=[], help="passed on to deept, such as --backend thrust"
    )
    args = parser.parse_args()
    if bool(args.images) != bool(args.labels):
        parser.error("--images and --labels go together")
    if not args.models.is_dir():
        parser.error(f"{args.models} is not a folder")
    for title, lines in Experiments(args).tables().items():
        print(f"### {title}\n")
        for line in lines:
            print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
