"""Every door gives the same report for every kind of input. The logs are synthetic."""

import bz2
import gzip
import json
import lzma
import os
import subprocess
import time

from archives import tar_of, zip_of
from job_support import BAD_LABEL, CUDAWHY, ROOT, JobTest, write_script
from web_server import Server, multipart

SECRET = "hunter2-hunter2"
LEAKY_LOG = BAD_LABEL.replace("loss.backward()", f"login(password='{SECRET}')").encode()

# What `run` calls its input. Under this name, the other doors' reports can equal its report.
NAME = "job output"
MEMBER = "member.log"


def digest_of(log, *flags):
    return subprocess.run(
        [CUDAWHY, "digest", *flags], input=log, capture_output=True, check=True
    ).stdout


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


def forms_of(log):
    digest = digest_of(log, "--no-redact")
    return {
        "log": log,
        "gzipped log": gzip.compress(log),
        "zstd log": zstd(log),
        "xz log": lzma.compress(log),
        "bzip2 log": bz2.compress(log),
        "tar": tar_of({MEMBER: log, "train.py": log}),
        "zip": zip_of({MEMBER: log}),
        "tar.xz of a gzipped log": lzma.compress(tar_of({MEMBER: gzip.compress(log)})),
        "zip of a digest": zip_of({"7.digest": digest}),
        "UTF-16 log": log.decode().encode("utf-16"),
        "digest": digest_of(log),
        "digest with secrets": digest,
        "gzipped digest": gzip.compress(digest),
        "zstd digest": zstd(digest),
        "digest compressed twice": gzip.compress(zstd(digest)),
        "UTF-16 digest": digest.decode().encode("utf-16"),
        "digest behind srun's labels": b"".join(b"0: " + it for it in digest.splitlines(True)),
    }


def without_job_state(report):
    """The report less the parts in which a failed job's exit status has a say."""
    return report | {
        "job": None,
        "inputs": [it for it in report["inputs"] if it["name"] != "job state"],
        "story": [it for it in report["story"] if it["role"] != "ending"],
    }


class DoorsTest(JobTest):
    def setUp(self):
        super().setUp()
        self.server = Server()
        self.addCleanup(self.server.close)
        self.tools = self.folder / "bin"
        self.tools.mkdir()
        self.environment["PATH"] = f"{self.tools}:{os.environ['PATH']}"
        write_script(self.tools / "scontrol", "exit 1")
        self.path = self.folder / "job" / NAME
        self.path.parent.mkdir()

    def parsed(self, text, own_name=NAME):
        text = text.decode().replace(f"/{MEMBER}", "").replace(str(self.path), NAME)
        text = text.replace(f'"{own_name}"', f'"{NAME}"')
        # A digest of standard input keeps that name through every door.
        return json.loads(text.replace('"stdin"', f'"{NAME}"'))

    def printed(self, *arguments, **options):
        result = self.cudawhy(*arguments, "--format=json", **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return self.parsed(result.stdout)

    def uploaded(self, own_name, *request):
        answer = self.server.explain(*request)
        self.assertEqual(answer.status, 200, answer.body)
        return self.parsed(answer.body, own_name)

    def through_run(self):
        self.run_script(f"cat '{self.path}'; exit 1", "--report", "why.json")
        return self.parsed((self.folder / "why.json").read_bytes())

    def through_slurm(self):
        long_ago = int(time.time()) - 60  # A log that was just written is waited for.
        os.utime(self.path, (long_ago, long_ago))
        cells = [7, 7, "FAILED", "1:0", "0:0", os.getuid(), "me", "n[1-2]", 100, long_ago]
        row = "\x1f".join(map(str, [*cells, self.folder, "train", self.path, ""]))
        write_script(self.tools / "sacct", f"echo '{row}'")
        return self.printed("slurm", 7)

    def report_of_every_door(self, content):
        self.path.write_bytes(content)
        report = self.printed(self.path)
        self.assertEqual(self.printed(stdin=content), report)
        self.assertEqual(self.printed(self.path.parent), report)
        self.assertEqual(self.uploaded(NAME, *multipart((NAME, content))), report)
        self.assertEqual(self.uploaded("upload", content), report)

        wrapped = self.through_run()
        self.assertEqual({**self.through_slurm(), "job": None}, {**wrapped, "job": None})
        fleet = self.printed("fleet", self.path.parent)
        if report["failure"] == "none":
            self.assertEqual((wrapped["fault"], fleet["failed"]), ("job.failed", 0))
        else:
            self.assertEqual(without_job_state(wrapped), without_job_state(report))
            self.assertIn(report["fingerprint"], json.dumps(fleet))
        return report

    def test_every_form_of_a_log_gives_one_report_without_its_secret(self):
        expected = self.report_of_every_door(LEAKY_LOG)
        self.assertEqual(expected["failure"], "device-assert")
        self.assertIn("login(password=", json.dumps(expected))
        self.assertNotIn(SECRET, json.dumps(expected))
        self.assertIn(SECRET.encode(), digest_of(LEAKY_LOG, "--no-redact"))
        for form, content in forms_of(LEAKY_LOG).items():
            with self.subTest(form):
                report = self.report_of_every_door(content)
                report["inputs"][0]["bytes"] = len(LEAKY_LOG)  # UTF-16 has twice as many.
                self.assertEqual(report, expected)

    def test_other_kinds_of_input(self):
        samples = ROOT / "samples/logs"
        for content, failure in [
            ((samples / "notebook-class-count.ipynb").read_bytes(), "device-assert"),
            ((samples / "flattened-paste.log").read_bytes(), "device-assert"),
            ((samples / "silent-rank.log").read_bytes(), "collective"),
            ((samples / "healthy-noisy.log").read_bytes(), "none"),
        ]:
            with self.subTest(content[:60]):
                self.assertEqual(self.report_of_every_door(content)["failure"], failure)

    def test_logs_and_digests_together_are_one_job(self):
        files = [("a.gz", gzip.compress(digest_of(LEAKY_LOG))), ("b.log", LEAKY_LOG)]
        for name, content in files:
            (self.folder / name).write_bytes(content)
        report = self.printed("a.gz", "b.log")
        self.assertEqual(report["assertion_lines"], 8)
        self.assertEqual(self.uploaded(NAME, *multipart(*files)), report)

    def test_a_small_upload_cannot_inflate_past_the_limit_on_digests(self):
        digest = digest_of(LEAKY_LOG)
        answer = self.server.explain(gzip.compress(digest * ((5 << 20) // len(digest))))
        self.assertEqual(answer.refusal(), (413, "digests-too-large"))
