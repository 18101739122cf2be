"""Tables of sentences: their columns, encodings and sizes."""

import functools
import gzip
import json
import os
import subprocess

from harness import DEEPT, TEXT_MODEL, CommandTest


class Tables(CommandTest):
    def command(self, content):
        return ["predict", TEXT_MODEL, "--data", self.write("s.csv", content)]

    def read(self, content, *options):
        results = self.results(*self.command(content), *options)
        return [(" ".join(result["tokens"][1:-1]), result.get("label")) for result in results]

    def test_a_column_that_looks_like_labels_is_named(self):
        for content in ("text,y\nfun,0\ndull,1\n", '{"text": "fun", "y": 0}\n{"text": "dull", "y": 1}\n'):
            self.assert_refused("'y' looks like labels; give --label-column 'y'", *self.command(content))
            self.assertEqual(self.read(content, "--label-column", "y"), [("fun", 0), ("dull", 1)])
            self.assertEqual(self.read(content, "--label-column", "none"), [("fun", None), ("dull", None)])

    def test_the_text_may_have_any_name(self):
        content = "review,reply,label\nfun,dull,1\n"
        self.assert_refused("--text-column", *self.command(content))
        self.assertEqual(self.read(content, "--text-column", "review"), [("fun", 1)])
        self.assertEqual(
            self.read(content, "--text-column", "reply", "--text-column", "review"), [("dull [SEP] fun", 1)]
        )

    def test_no_row_is_dropped_for_being_above_a_supposed_header(self):
        rows = ["a fun film", "a dull film", "good music, text, and acting", "slow, dull, bad", "fun, warm, good"]
        sentences = [sentence for sentence, _ in self.read("\n".join(["text", *rows]))]
        self.assertEqual((len(sentences), sentences[0], sentences[4]), (5, "a fun film", "fun , warm , good"))
        self.assert_refused("s.csv, line 3", *self.command("\n".join(rows)))
        self.assert_refused("line 1, 'fun,1', may be data", *self.command("fun,1\ntext,label\ndull,0\n"))

    def test_text_is_utf8_or_what_its_mark_says_or_what_is_named(self):
        text = "text,label\nfún,1\n"
        self.assertEqual(self.read(text.encode("utf-32")), [("fun", 1)])
        for encoding in ("cp1252", "utf-16be"):
            self.assertEqual(self.read(text.encode(encoding), "--encoding", encoding), [("fun", 1)])
        (result,) = self.results(*self.command(text.encode("cp1252")), status=2)
        self.assertIn("line 2: is not valid UTF-8; save the file as UTF-8, or give its --encoding", result["error"])
        self.assert_refused("the encoding 'klingon'", *self.command(text), "--encoding", "klingon")

    def test_a_parquet_file_is_told_just_that(self):
        self.assert_refused("s.csv: is a Parquet file", *self.command(b"PAR1\x15\x04\x15\x00PAR1"))

    def test_a_large_table_takes_little_more_memory_than_its_text(self):
        row = b"a fun film , a fun film\t1\t" + b"x" * 73 + b"\n"
        path = self.folder / "large.tsv"
        for opener in (open, functools.partial(gzip.open, compresslevel=1)):
            with opener(path, "wb") as file:  # in parts, since a child's peak starts from this process's
                file.write(b"sentence\tlabel\tnote\n")
                for part in range(580):
                    file.write(b"".join(row.replace(b"xxx", b"%03d" % ((part + i) % 997), 1) for i in range(1000)))
            ball = ["--norm", "2", "--radius", "0.001", "--position", "2"]
            command = ["certify", TEXT_MODEL, "--data", path, "--first", "1", *ball, "--json", "--max-memory"]
            with subprocess.Popen([DEEPT, *command, "100MB"], stdout=subprocess.PIPE) as run:
                self.assertEqual(json.loads(run.stdout.read())["verdict"], "certified")
                self.assertLess(os.wait4(run.pid, 0)[2].ru_maxrss * 1024, 100e6)
            self.assert_refused("but --max-memory is 60 MB", *command, "60MB")
