import csv
import io
import json
import os
import re
import resource
import subprocess
from html.parser import HTMLParser

from harness import DEEPT, MODELS, ROOT, TEXT_MODEL, CommandTest, deept, npy

STORED = ROOT / "tests/cli/results/version_1.jsonl"
MEAN = '<script>alert("1")</script>'
# How the reports of version 0.1.0 begin.
FIRST_CSV = "file,model,method,threat,norm,index,position,token,sentence,label,prediction,verdict,margin,radius\r\n"
FIRST_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>deept report</title>
<style>
"""


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.append(dict(attributes))

    def handle_data(self, data):
        self.texts.append(data)

    def having(self, key, value):
        return [attributes for attributes in self.attributes if attributes.get(key, "").startswith(value)]


class Report(CommandTest):
    def report(self, *arguments):
        done = deept("report", *arguments)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def run_into(self, name, *command):
        self.assertEqual(deept(*command, "--output", self.folder / name).returncode, 0)
        return self.folder / name

    def test_a_file_of_version_1_opens_whole(self):
        results = [json.loads(line) for line in STORED.read_text().splitlines()[1:]]
        rows = list(csv.DictReader(io.StringIO(self.report(STORED, "--format", "csv"))))
        self.assertEqual(len(rows), 4)
        for row, result in zip(rows, results):
            for key in ("position", "radius", "attack_radius", "margin", "passes", "seconds"):
                self.assertEqual(float(row[key]), result[key])
            self.assertEqual((row["sentence"], row["token"]), ("a fun film .", result["tokens"][result["position"]]))

    def test_a_file_of_version_2_opens_whole(self):
        rows = csv.DictReader(io.StringIO(self.report(STORED.with_name("version_2.jsonl"), "--format", "csv")))
        self.assertEqual(
            [(row["label"], row["verdict"], row["inference"], row["unbounded_at"]) for row in rows],
            [("", "certified", "float16", ""), ("", "unknown", "float16", "node 0, operator 'MatMul'")],
        )

    def test_runs_stand_side_by_side(self):
        header, *lines = STORED.read_text().splitlines()
        results = [json.loads(line) | {"radius": radius} for line, radius in zip(lines, (0.1, 0.2, 0.3, 0.4))]
        results[3] |= {"verdict": "misclassified", "radius": 0}
        other = self.write("other.jsonl", "\n".join([header, *map(json.dumps, results)]))
        titles, first, second = (re.split(r"  +", line) for line in self.report(STORED, other).splitlines())
        row = dict(zip(titles, second))
        self.assertEqual((first[0], row["run"], row["certified"]), ("version_1", "other", "3 (75%)"))
        self.assertEqual((row["least radius"], row["mean radius"], row["misclassified"]), ("0.1", "0.2", "1"))

        page = Page(self.report(other, "--format", "html"))
        certified, attack = page.having("class", "curve")
        heights = [float(y) for y in re.findall(r"[ V]([\d.]+)", certified["d"])]
        self.assertEqual([round((252 - y) / 240, 3) for y in heights], [0.75, 0.5, 0.25, 0])
        self.assertIn("attack", attack["class"])
        shades = [float(word["style"].split("/")[1][:-1]) for word in page.having("style", "background")]
        self.assertEqual((len(shades), shades), (3, sorted(set(shades))))

    def test_the_summary_owns_up_to_missing_inputs_and_plain_arithmetic(self):
        data = self.write("data.jsonl", '{"tokens": ["good"], "synonyms": [["fun"]]}\n' * 2)
        line = ["certify", TEXT_MODEL, "--data", data, "--threat", "synonyms", "--enumerate", "--first", 1]
        self.assertRegex(self.report(self.run_into("r.jsonl", *line)), r"float64 +1 of 2 ")

    def test_text_stays_text(self):
        sentences = [{"tokens": [MEAN, "good"], "synonyms": [[], ["bad"]]}, {"tokens": ["=1+1", "good"]}]
        data = self.write("data.jsonl", "\n".join(map(json.dumps, sentences)))
        model = self.text_model(id2label={"0": "<b>no", "1": "\x1b[31myes"})
        results = self.run_into('"><i>.jsonl', "certify", model, "--data", data, "--threat", "synonyms")
        self.report(results, "--output", self.folder / "report.html")
        page = Page((self.folder / "report.html").read_text())
        self.assertFalse({"script", "b", "i", "link"} & set(page.tags))
        self.assertTrue({MEAN, "<b>no", "bad", '"><i>'} <= set(page.texts))
        self.assertIn("mark", page.tags)
        self.report(results, "--output", self.folder / "report.csv")
        with open(self.folder / "report.csv", newline="") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual([row["sentence"] for row in rows], [MEAN + " good", "'=1+1 good"])
        self.assertEqual(rows[0]["counterexample"], MEAN + " bad")

    def test_an_image_that_breaks_is_shown(self):
        ball = ["--data", MODELS / "seven.png", "--norm", "inf", "--radius", 0.5, "--attack", "--clip"]
        page = Page(self.report(self.run_into("r.jsonl", "certify", MODELS / "digits-mlp", *ball), "--format", "html"))
        self.assertEqual((len(page.having("src", "data:image/png;base64,iVBOR")), page.tags.count("circle")), (2, 2))
        self.assertEqual(
            [image["alt"] for image in page.having("src", "") if "alt" in image], ["the original", "the counterexample"]
        )
        self.assertEqual(len(page.having("class", "key dot")), 2)

    def plane(self):
        """Class 1 leads by 1 - 3 a - 4 b."""
        return [self.half_plane(), "--data", self.write("x.npy", npy([[0, 0]])), "--attack"]

    def test_a_counterexample_in_a_table_shows_the_features_that_moved(self):
        results = self.run_into("r.jsonl", "certify", *self.plane(), "--norm", 1, "--radius", 0.3, "--features", 1)
        page = Page(self.report(results, "--format", "html"))
        self.assertEqual([text for text in page.texts if text.startswith("feature ")], ["feature 1"])

    def test_ranges_are_shown(self):
        results = self.run_into("r.jsonl", "bounds", *self.plane(), "--norm", 2, "--radius", 1)
        page = Page(self.report(results, "--format", "html"))
        self.assertIn("-5.001 to 5.001", page.texts)
        self.assertEqual(page.having("class", "proved")[0]["style"], "left:0%;right:0%")
        self.assertEqual(len(page.having("class", "reached")), 2)

    def test_predictions_and_a_run_without_results_have_reports_too(self):
        predicted = self.run_into("p.jsonl", "predict", TEXT_MODEL, "--text", "fun")
        begun = self.write("begun.jsonl", STORED.read_text().splitlines()[0])
        for form, expected in [("summary", "begun"), ("csv", '"fun"'), ("html", "positive")]:
            self.assertIn(expected, self.report(predicted, begun, "--format", form))

    def test_an_earlier_report_or_an_empty_file_is_replaced(self):
        begun = self.write("begun.jsonl", STORED.read_text().splitlines()[0])
        earlier = [
            self.report(runs, "--format", form) for runs in (STORED, begun) for form in ("summary", "csv", "html")
        ]
        first_release = ["run        model         threat  inputs  results  seconds\n", FIRST_CSV, FIRST_PAGE]
        for content in ["", *earlier, *first_release]:
            output = self.write("report.txt", content)
            output.chmod(0o600)
            self.report(STORED, "--output", output)
            self.assertEqual((output.read_text(), output.stat().st_mode & 0o777), (earlier[0], 0o600))
        self.assertEqual(sorted(os.listdir(self.folder)), ["begun.jsonl", "report.txt"])

    def test_nothing_else_is_written_over(self):
        for name, content in {
            "model.safetensors": (TEXT_MODEL / "model.safetensors").read_bytes(),
            "seven.png": (MODELS / "seven.png").read_bytes(),
            "data.tsv": b"sentence\tlabel\nfun\t1\n",
            "printed.json": deept("predict", TEXT_MODEL, "--text", "fun", "--json").stdout.encode(),
            "printed.txt": deept("predict", TEXT_MODEL, "--text", "fun").stdout.encode(),
            "mine.csv": b"file,model,method,accuracy\r\n",
            "mine.html": b'<!doctype html>\n<html lang="en">\n<title>deept report</title>\n<p>My notes',
            "mine.txt": b"run  model  accuracy  seconds\n",
            "blank.txt": b"\n",
        }.items():
            path, link = self.write(name, content), self.folder / f"link-{name}"
            link.symlink_to(path)
            for output in (path, link):
                self.assert_refused("not a report that deept wrote", "report", STORED, "--output", output)
            self.assertEqual((path.read_bytes(), link.is_symlink()), (content, True))
        (self.folder / "broken").symlink_to("absent")
        self.assert_refused("a link to nothing", "report", STORED, "--output", self.folder / "broken")
        self.assert_refused("neither a file nor a pipe", "report", STORED, "--output", self.folder)

    def test_a_report_goes_through_a_link_or_a_pipe(self):
        report, link = self.write("report.txt", ""), self.folder / "link"
        link.symlink_to(report)
        self.report(STORED, "--output", link)
        self.assertEqual(
            (link.is_symlink(), report.read_text()), (True, self.report(STORED, "--output", "/dev/stdout"))
        )

    def test_the_draft_takes_a_name_that_nothing_has(self):
        notes, output = self.write("notes.txt", "mine"), self.folder / "report.txt"

        def take_its_names():
            (self.folder / f".deept-{os.getpid()}-0").symlink_to(notes)
            os.link(notes, self.folder / f".deept-{os.getpid()}-1")
            (self.folder / f".deept-{os.getpid()}-2").symlink_to("absent")

        subprocess.run([DEEPT, "report", STORED, "--output", output], preexec_fn=take_its_names, check=True)
        self.assertEqual((notes.read_text(), output.read_text()), ("mine", self.report(STORED)))
        self.assertEqual(len(os.listdir(self.folder)), 5)

    def test_a_full_disk_leaves_the_earlier_report(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        output = self.write("report.csv", FIRST_CSV)
        done = subprocess.run([DEEPT, "report", STORED, "--output", output], capture_output=True, preexec_fn=limit)
        self.assertEqual((done.returncode, os.listdir(self.folder)), (2, ["report.csv"]))
        self.assertEqual(output.read_bytes(), FIRST_CSV.encode())

    def test_refusals(self):
        results = self.write("r.jsonl", STORED.read_text())
        self.assert_refused("it holds results", "report", results, "--output", results)
        self.assertEqual(results.read_text(), STORED.read_text())
        spaced = self.write("spaced.jsonl", json.dumps(json.loads(STORED.read_text().splitlines()[0]), sort_keys=True))
        self.assert_refused("it holds results", "report", spaced, "--output", spaced)
        self.assert_refused("cannot be written", "report", results, "--output", self.folder / "no/page.html")
        self.assert_refused("cannot be read", "report", self.folder / "missing.jsonl")
        self.assert_refused("it is empty", "report", self.write("empty.jsonl", ""))
        self.assert_refused("not the header", "report", self.write("bare.jsonl", STORED.read_text().split("\n", 1)[1]))
        self.assert_refused("a second run", "report", self.write("two.jsonl", STORED.read_text() * 2))
        self.assert_refused("too deeply", "report", self.write("deep.jsonl", STORED.read_text() + "[" * 100_000))
        cut = deept("report", self.write("cut.jsonl", STORED.read_text()[:-9]))
        self.assertEqual((cut.returncode, "cut short" in cut.stderr, "3 (100%)" in cut.stdout), (0, True, True))
