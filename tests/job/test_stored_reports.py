"""A stored JSON report as an input."""

import gzip
import json
import random

from job_support import BAD_LABEL, ROOT, JobTest

FORMATS = ["text", "brief", "json", "markdown", "html"]


def places_in(value):
    """Each container within a JSON value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
    for key in keys:
        yield value, key
        yield from places_in(value[key])


class StoredReportTest(JobTest):
    def shown(self, *arguments, **options):
        result = self.cudawhy(*arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def test_each_samples_report_is_shown_as_it_was(self):
        logs = [*(ROOT / "samples/logs").glob("*.log"), ROOT / "samples/project/job.log"]
        self.assertGreater(len(logs), 10)
        for log in logs:
            stored = self.shown("--format=json", log)
            for name in ("json", "text", "markdown"):
                with self.subTest(f"{log.name} as {name}"):
                    flag = f"--format={name}"
                    self.assertEqual(self.shown(flag, stdin=stored), self.shown(flag, log))

    def test_it_may_be_packed_or_rewritten(self):
        stored = self.shown("--format=json", "bad-label.txt")
        report = json.loads(stored)
        for form in (
            gzip.compress(stored),
            stored.decode().replace("\n", "\r\n").encode("utf-16"),
            b"\xef\xbb\xbf" + stored,
            json.dumps(report, sort_keys=True, separators=(",", ":")).encode(),
        ):
            self.assertEqual(self.shown("--format=json", stdin=form), stored)

    def test_among_logs_it_is_left_out_and_named(self):
        self.write("job/why.json", self.shown("--format=json", "bad-label.txt").decode())
        self.write("job/train.log", "step 1\n")
        report = json.loads(self.shown("--format=json", "job"))
        self.assertEqual(report["failure"], "none")
        self.assertIn("Left out job/why.json", " ".join(report["notes"]))

    def test_a_bad_one_or_several_are_refused_with_the_reason(self):
        stored = self.shown("--format=json", "bad-label.txt").decode()
        for texts, why in [
            ([stored[:900]], b"cut short"),
            ([stored.replace('"schema": 1', '"schema": 2')], b"reads up to schema 1"),
            ([stored.replace('"user_frame": 0', '"user_frame": 9')], b"`frames` is wrong"),
            ([stored + " " * (8 << 20)], b"larger than 8 MiB"),
            ([stored, stored], b"cudawhy fleet"),
        ]:
            result = self.cudawhy(*(self.write(f"{n}.json", it) for n, it in enumerate(texts)))
            self.assertEqual(result.returncode, 2)
            self.assertIn(why, result.stderr)

    def test_no_value_in_it_can_crash_a_format_or_steer_a_terminal(self):
        stored = self.shown("--format=json", stdin=BAD_LABEL.encode())
        values = [None, -1, 0, 2**17, 2**63, 1e300, "", "\x1b[2J\n", [], [5, 1], [{}], {}, True]
        seeded = random.Random(1)
        for _ in range(150):
            report = json.loads(stored)
            for holder, key in seeded.sample(list(places_in(report))[2:], 2):
                holder[key] = seeded.choice(values)
            flag = "--format=" + seeded.choice(FORMATS)
            result = self.cudawhy(flag, stdin=json.dumps(report).encode())
            self.assertIn(result.returncode, (0, 2), json.dumps(report))
            self.assertNotIn(b"\x1b", result.stdout)
