import fcntl
import gzip
import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from harness import DEEPT, TEXT_MODEL, CommandTest, deept, npy

WITH_MPI = os.environ.get("DEEPT_MPI") == "1" and shutil.which("mpirun")
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "3"]
SENTENCES = "sentence\tlabel\na fun film .\t1\ndull .\t0\nvery good\t1\nbad\t9\na bad film\t0\nfun\t0\n"


def outcomes(lines):
    """Without the times, which differ from run to run."""
    results = [{key: value for key, value in json.loads(line).items() if key != "seconds"} for line in lines]
    return sorted(results, key=lambda result: (result["index"], result.get("position", 0)))


class LongRunTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.output = self.folder / "results.jsonl"
        self.data = self.write("data.tsv", SENTENCES)
        self.search = ["radius", TEXT_MODEL, "--data", self.data, "--norm", 2, "--method", "fast"]
        self.search += ["--no-sum-refinement", "--arithmetic", "float32", "--tolerance", 0.1]
        self.kept = [*self.search, "--output", self.output]

    def stored(self):
        return outcomes(self.output.read_text().splitlines()[1:])

    def in_one_go(self):
        return outcomes(deept(*self.search, "--json", "--threads", 1).stdout.splitlines())

    def kill_after_results(self, *launcher):
        """Returns what the file then holds."""
        line = [*launcher, DEEPT, *map(str, self.kept)]
        with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None and not (self.output.exists() and self.output.read_bytes().count(b"\n") > 2):
                time.sleep(0.002)
            ranks = [path.read_text().split() for path in Path(f"/proc/{run.pid}/task").glob("*/children")]
            for process in [*sum(ranks, []), run.pid]:
                os.kill(int(process), signal.SIGKILL)
        with open(self.output) as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # waits until the last of them has gone
            return file.read()


class LongRuns(LongRunTest):
    def test_the_header_says_what_was_run(self):
        printed = deept(*self.kept, "--first", 1, "--json").stdout
        header, *results = self.output.read_text().splitlines()
        self.assertEqual(results, printed.splitlines())
        header = json.loads(header)
        self.assertEqual((header["format_version"], header["command"]), (2, "radius"))
        self.assertEqual(deept("--version").stdout, f"{header['deept_version']}\n")
        self.assertRegex(header["model_sha256"], "^[0-9a-f]{64}$")
        self.assertEqual((header["options"]["norm"], header["classes"]), ("2", ["negative", "positive"]))

    def test_inputs_in_parallel_give_the_same_results_in_order(self):
        lines = deept(*self.search, "--json", "--threads", 3).stdout.splitlines()
        self.assertEqual([outcomes([line])[0] for line in lines], self.in_one_go())

    def test_a_killed_run_resumes(self):
        before = self.kill_after_results()
        done = deept(*self.kept, "--json")
        self.assertIn("resuming after", done.stderr)
        self.assertTrue(self.output.read_text().startswith(before))
        self.assertEqual([self.stored(), outcomes(done.stdout.splitlines())], [self.in_one_go()] * 2)

    def test_a_terminal_shows_the_radius_so_far_and_ctrl_c_keeps_it(self):
        line = ["radius", TEXT_MODEL, "--text", "a fun film . " * 6, "--norm", "inf", "--json", "--output", self.output]
        screen, terminal = pty.openpty()
        with subprocess.Popen(
            [DEEPT, *map(str, line)],
            stdout=subprocess.PIPE,
            stderr=terminal,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as run:
            os.close(terminal)
            shown = b""
            while b"so far" not in shown:
                shown += os.read(screen, 1000)
            run.send_signal(signal.SIGINT)
            *whole, last = outcomes(run.stdout.read().splitlines())
        os.close(screen)
        self.assertEqual(
            (run.returncode, last["verdict"], last["arithmetic"]), (-signal.SIGINT, "certified", "rigorous")
        )
        self.assertGreater(last["radius"], 0)
        self.assertEqual(self.stored(), whole)  # a second run does the last one properly

    def test_a_file_cut_anywhere_resumes_and_a_finished_one_stays(self):
        first = deept(*self.kept, "--threads", 1)
        whole, expected = self.output.read_text(), self.stored()
        second_result = len("".join(whole.splitlines(keepends=True)[:3]))
        for length in (0, 9, 40, second_result - 1, second_result + 30):
            self.output.write_text(whole[:length])
            self.assertEqual(deept(*self.kept).returncode, 2)  # one label is bad
            self.assertEqual(self.stored(), expected, length)
        self.output.write_text(whole)
        self.assertEqual(deept(*self.kept).stdout, first.stdout)
        self.assertEqual(self.output.read_text(), whole)

    def test_a_full_disk_loses_nothing(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1300, 1300))

        done = subprocess.run([DEEPT, *map(str, self.kept)], capture_output=True, text=True, preexec_fn=limit)
        self.assertEqual(done.returncode, 2)
        self.assertIn("the same command resumes", done.stderr)
        self.assertTrue(self.stored() and self.output.read_text().endswith("\n"))
        deept(*self.kept)
        self.assertEqual(self.stored(), self.in_one_go())

    def redirected(self, redirection, *arguments):
        line = ["sh", "-c", f'exec "$@" {redirection}', "sh", DEEPT, *map(str, arguments)]
        return subprocess.run(line, capture_output=True, text=True, cwd=self.folder)

    def test_closed_streams_leave_whole_results(self):
        line = ["predict", TEXT_MODEL, "--data", self.data]
        expected = outcomes(deept(*line, "--json").stdout.splitlines())
        for closed in (">&-", "2>&-", "<&-", "<&- >&-", ">&- 2>&-", "<&- >&- 2>&-"):
            for form in ([], ["--json"]):
                self.redirected(closed, *line, *form, "--output", self.output)
                self.assertEqual(self.stored(), expected, closed)
                self.output.unlink()
        lost = self.redirected(">&-", *line, "--first", 1)
        self.assertEqual((lost.returncode, "stdout is closed" in lost.stderr), (2, True))

    def test_results_do_not_share_a_file_with_what_is_printed(self):
        done = self.redirected("> results.jsonl", *self.kept)
        self.assertEqual((done.returncode, "goes there too" in done.stderr, self.output.read_text()), (2, True, ""))

    def test_more_inputs_or_a_moved_model_may_follow(self):
        deept(*self.kept, "--first", 1)
        moved = shutil.copytree(TEXT_MODEL, self.folder / "moved")
        deept("radius", moved, *self.kept[2:], "--first", 2, "--max-memory", "2GB", "--max-symbols", 14000)
        self.assertEqual([result["index"] for result in self.stored()], [0] * 4 + [1] * 2)

    def test_another_run_is_refused_and_changes_nothing(self):
        deept(*self.kept, "--first", 1)
        before = self.output.read_text()
        self.assert_refused("--max-symbols was 14000, and is now 5", *self.kept, "--max-symbols", 5)
        self.assert_refused("another model", "radius", self.text_model(layer_norm_eps=1e-3), *self.kept[2:])
        self.assert_refused("not 'deept predict'", "predict", *self.search[1:4], "--output", self.output)
        with open(self.output) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            self.assert_refused("another run is writing", *self.kept)
        self.data.write_text(SENTENCES.replace("fun", "good"))
        self.assert_refused("other contents of --data", *self.kept)
        self.assertEqual(self.output.read_text(), before)

    def test_a_file_that_is_not_whole_results_is_left_alone(self):
        deept(*self.kept, "--first", 1)
        header, first, *rest = self.output.read_bytes().splitlines(keepends=True)
        for message, content in [
            ("line 1: this is not the header", b"my notes"),
            ("version 3, but", header.replace(b'"format_version":2', b'"format_version":3')),
            ("line 2: it is not a JSON object", header + first[:20] + b"\n" + rest[0]),
            ("line 2: its index", header + first.replace(b'"index":0', b'"index":6')),
            ("line 2: its position", header + first.replace(b'"position":1', b'"position":99')),
            ("gzipped", gzip.compress(header + first)),
        ]:
            self.output.write_bytes(content)
            self.assert_refused(message, *self.kept)
            self.assertEqual(self.output.read_bytes(), content)

    def test_a_deleted_line_is_done_again_in_its_place_and_names_a_later_version(self):
        deept(*self.kept, "--first", 1)
        header, first, _, *rest = self.output.read_text().splitlines(keepends=True)
        self.output.write_text("".join([header.replace('_version":"', '_version":"0.0'), first, *rest]))
        self.assertEqual([result["position"] for result in self.results(*self.kept, "--first", 1)], [1, 2, 3, 4])
        self.assertEqual(["deept_version" in result for result in self.stored()], [False, True, False, False])

    def test_a_run_that_stored_nothing_does_not_hold_its_file(self):
        word = ["radius", TEXT_MODEL, "--text", "fun", *self.kept[4:], "--position"]
        self.assert_refused("past the end", *word, 9)
        self.assertEqual(self.result(*word, 1)["position"], 1)
        self.assert_refused("'deept report' makes", *self.search, "--output", self.folder / "results.csv")

    def test_an_input_that_failed_is_tried_again(self):
        plane = ["certify", self.half_plane(), "--data", self.write("x.npy", npy([[1, 1]])), "--norm", 2]
        deept(*plane, "--radius", 1, "--output", self.output)
        header = self.output.read_text().splitlines()[0]
        self.output.write_text(header + '\n{"index":0,"verdict":"error","seconds":0,"error":"out of memory"}\n')
        for _ in range(2):
            self.assertEqual(self.result(*plane, "--radius", 1, "--output", self.output)["verdict"], "certified")
        self.assertNotIn("error", deept("report", self.output).stdout)

    def test_a_terminal_is_shown_the_time_left(self):
        reader, terminal = os.openpty()
        subprocess.run([DEEPT, *map(str, self.search), "--first", "2"], stdout=subprocess.DEVNULL, stderr=terminal)
        self.assertRegex(os.read(reader, 10_000).decode(), r"\[#+ +\] \d+%, about \d+ s left")
        os.close(reader)
        os.close(terminal)


@unittest.skipUnless(WITH_MPI, "this build has no MPI")
class Ranks(LongRunTest):
    def launched(self, *arguments):
        return subprocess.run([*MPIRUN, DEEPT, *map(str, arguments)], capture_output=True, text=True, timeout=300)

    def test_ranks_resume_a_killed_run_with_the_results_of_one_process(self):
        before = self.kill_after_results(*MPIRUN)
        done = self.launched(*self.kept, "--json")
        self.assertEqual(done.returncode, 2)  # one label is bad
        self.assertTrue(self.output.read_text().startswith(before))
        self.assertEqual([self.stored(), outcomes(done.stdout.splitlines())], [self.in_one_go()] * 2)

    def test_ranks_with_different_data_are_refused(self):
        self.write("stale/data.tsv", SENTENCES.replace("fun", "good"))
        rank = [DEEPT, *map(str, self.kept)]
        rank[rank.index(str(self.data))] = "data.tsv"
        line = [*MPIRUN[:-1], "1", "-wdir", self.folder, *rank, ":", "-n", "1", "-wdir", self.folder / "stale", *rank]
        done = subprocess.run(line, capture_output=True, text=True, timeout=300)
        self.assertEqual((done.returncode, "ranks differ" in done.stderr, self.output.exists()), (2, True, False))

    def test_ranks_refuse_once_and_all_stop(self):
        self.output.write_text("my notes\n")
        done = self.launched(*self.kept)
        self.assertEqual((done.returncode, done.stderr.count("this is not the header")), (2, 1))

    def test_the_leader_does_not_abort_while_its_other_thread_is_in_mpi(self):
        watcher = self.folder / "watcher.so"
        subprocess.run(
            ["mpicc", "-shared", "-fPIC", Path(__file__).with_name("mpi_watcher.c"), "-o", watcher], check=True
        )
        failing = ["radius", TEXT_MODEL, "--text", "fun", "--norm", 2, "--position", 9]
        line = [*MPIRUN, "-x", f"LD_PRELOAD={watcher}", DEEPT, *map(str, failing)]
        done = subprocess.run(line, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn("past the end", done.stderr)
        self.assertIn("MPI_Abort was called alone", done.stderr)
