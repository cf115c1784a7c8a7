"""Each limit of the server, the access token, the sub-path and shutting down."""

import base64
import gzip
import itertools
import os
import select
import signal
import subprocess
import tempfile
import time
import unittest

from web_server import BINARY, ROOT, SAMPLE, Server, filler, multipart, post_head, read_answer

# More than a socket buffers, so that the server must be analysing it once it has been sent.
PAST_BUFFERS = 16 << 20
PROJECT = ROOT / "samples/project"


def answered(connection, seconds):
    return bool(select.select([connection], [], [], seconds)[0])


class LimitsTest(unittest.TestCase):
    def test_files_full_of_tracebacks_are_thinned_and_the_report_says_so(self):
        frames = f'  File "/{"deep/" * 60}NAME.py", line 1, in f\n' * 40
        traceback = f"Traceback (most recent call last):\n{frames}KeyError: NAME\n"
        names = ["".join(letters) for letters in itertools.product("ghijklmno", repeat=2)]
        log = "".join(traceback.replace("NAME", name) for name in names)
        others = [(f"other{n}.log", log.encode()) for n in range(8)]
        with Server() as server:
            report = server.explain(*multipart(("first.log", SAMPLE), *others)).json()
        self.assertEqual(report["assertion_lines"], 512)
        (limit,) = report["limits_hit"]
        self.assertRegex(limit, "^other0.log and 7 other files: .*only the first and last errors")

    def test_a_digest_may_not_grow_much_in_memory(self):
        def digest(log):
            return subprocess.run(
                [BINARY, "digest"], input=log, capture_output=True, check=False
            ).stdout

        line = "[rank{}]: a.cu:{}: k: block: [0,0,0], thread: [0,0,0] Assertion `x` failed.\n"
        with Server() as server:
            for log in SAMPLE, b"", line.format(16383, 1).encode():
                self.assertEqual(server.explain(digest(log)).status, 200)
            bitmaps = "".join(line.format(130_000, n) for n in range(1, 60)).encode()
            answer = server.explain(digest(bitmaps))
            self.assertEqual(answer.refusal(), (400, "bad-digest"))
            self.assertIn("of memory", answer.json()["error"])

    def test_a_folder_is_a_project_whose_data_does_not_count_as_logs(self):
        project = [(f"p/{it.name}", it.read_bytes(), "folder") for it in PROJECT.iterdir()]
        labels = [(f"p/labels/{n}.txt", b"0 0.5\n", "folder") for n in range(9)]
        with Server("--max-files", "2") as server:

            def explain(*parts):
                return server.explain(*multipart(*parts))

            report = explain(*project, *labels, ("p/model.pt", b"", "left-out")).json()
            self.assertEqual(report["causes"][0]["edit"]["changed"], "num_classes: 5")
            # Data that was left out is not taken for an empty file.
            rest = [part for part in project if part[0] != "p/plants.csv"]
            report = explain(*rest, ("p/plants.csv", b"", "left-out")).json()
            self.assertFalse(report["causes"][0]["proven"])
            self.assertIn("The code reads plants.csv", " ".join(report["notes"]))
            logs = [(f"p/{n}.log", b"x", "folder") for n in range(3)]
            self.assertEqual(explain(*logs).refusal(), (413, "too-many-files"))
            self.assertEqual(explain(("p/train.py", b"x", "folder")).refusal(), (400, "no-log"))

    def test_the_default_body_limit_is_2_gib_and_needs_no_body(self):
        with Server() as server:
            expect = "Expect: 100-continue\r\n"
            self.assertIn(b" 100 ", server.connect(post_head(2 << 30, expect)).recv(100))
            answer = read_answer(server.connect(post_head((2 << 30) + 1, expect)))
            self.assertEqual(answer.refusal(), (413, "body-too-large"))
            self.assertIn("2 GiB", answer.json()["error"])

    def test_body_size_declared_or_chunked(self):
        with Server("--max-body", "1M") as server:
            for frame in bytes, lambda body: iter([body]):
                full = b"\n" * (1 << 20)
                self.assertEqual(server.explain(frame(full)).status, 200)
                for body in full + b"\n", full * 20:
                    self.assertEqual(server.explain(frame(body)).refusal(), (413, "body-too-large"))

    def test_decompressed_size(self):
        with Server("--max-decompressed", "4M") as server:
            self.assertEqual(server.explain(gzip.compress(filler(4 << 20))).status, 200)
            answer = server.explain(gzip.compress(filler(20 << 20)))
            self.assertEqual(answer.refusal(), (413, "decompressed-too-large"))

    def test_analysis_time(self):
        frame = subprocess.run(["zstd"], input=filler(32 << 20), capture_output=True, check=True)
        with Server("--analysis-timeout", "1", "--max-decompressed", "1T") as server:
            answer = server.explain(frame.stdout * 4000)
            self.assertEqual(answer.refusal(), (413, "analysis-too-long"))

    def test_header_size_and_count(self):
        with Server("--max-headers", "4K") as server:
            start, end = b"GET /healthz HTTP/1.1\r\nX: ", b"\r\n\r\n"
            padding = b"a" * (4096 - len(start + end))
            self.assertEqual(read_answer(server.connect(start + padding + end)).status, 200)
            for answer in [
                read_answer(server.connect(start + padding + b"a" + end)),
                server.get("/" + "a" * 100_000),
                server.get("/healthz", {f"X{i}": "1" for i in range(201)}),
            ]:
                self.assertEqual(answer.refusal(), (431, "headers-too-large"))

    def test_file_count(self):
        with Server("--max-files", "2") as server:
            parts = [(f"{i}.log", b"text\n") for i in range(3)]
            self.assertEqual(server.explain(*multipart(*parts[:2])).status, 200)
            self.assertEqual(server.explain(*multipart(*parts)).refusal(), (413, "too-many-files"))

    def test_digest_size(self):
        digest = subprocess.run([BINARY, "digest"], input=SAMPLE, capture_output=True, check=True)
        with Server() as server:
            answer = server.explain(digest.stdout * ((5 << 20) // len(digest.stdout)))
            self.assertEqual(answer.refusal(), (413, "digests-too-large"))

    def test_connection_count(self):
        with Server("--max-connections", "2") as server:
            first, _ = server.connect(), server.connect()
            answer = server.get("/healthz")
            self.assertEqual(answer.refusal(), (503, "too-many-connections"))
            self.assertEqual(answer.headers["Retry-After"], "5")
            first.shutdown(1)
            self.assertEqual(first.recv(1), b"")
            self.assertEqual(server.get("/healthz").status, 200)

    def test_idle_time(self):
        with Server("--idle-timeout", "1") as server:
            silent = server.connect()
            stalled = [server.connect(b"GET / HT"), server.connect(post_head(100) + b"some")]
            trickling = [server.connect(b"GET /"), server.connect(post_head(10_000))]
            for _ in range(50):
                for connection in trickling:
                    if not answered(connection, 0.1):
                        connection.sendall(b"a")
            for connection in trickling:
                self.assertTrue(answered(connection, 0))
            for connection in stalled + trickling:
                self.assertTrue(answered(connection, 5))
                self.assertEqual(read_answer(connection).refusal(), (408, "timeout"))
            self.assertEqual(silent.recv(1), b"")

    def test_a_slow_but_steady_upload_outlasts_the_idle_time(self):
        with Server("--idle-timeout", "2", "--analysis-timeout", "2") as server:
            connection = server.connect(post_head(12 * 2048))
            for _ in range(12):
                connection.sendall(b"\n" * 2048)
                time.sleep(0.25)
            self.assertEqual(read_answer(connection).status, 200)

    def test_a_stalled_upload_blocks_no_small_one_and_gives_way_to_a_large_one(self):
        with Server("--max-analyses", "1") as server:
            stalled = server.connect(post_head(1 << 30) + filler(PAST_BUFFERS))
            self.assertEqual(server.explain(SAMPLE[-60_000:]).status, 200)
            self.assertFalse(answered(stalled, 2.5))
            self.assertEqual(server.explain(filler(1 << 20)).status, 200)
            self.assertEqual(read_answer(stalled).refusal(), (408, "too-slow"))

    def test_a_large_log_that_gets_no_turn_is_told_to_retry(self):
        with Server("--max-analyses", "1", "--idle-timeout", "2") as server:
            running = server.connect(post_head(1 << 30) + filler(PAST_BUFFERS))
            queued = server.connect(post_head(1 << 30) + b"\n" * (128 << 10))
            for _ in range(200):
                if not answered(queued, 0.1):
                    running.sendall(filler(256 << 10))
            self.assertEqual(read_answer(queued).refusal(), (503, "busy"))

    def test_a_cancelled_upload_frees_its_turn(self):
        with Server("--max-analyses", "1") as server:
            server.connect(post_head(1 << 30) + filler(PAST_BUFFERS)).close()
            self.assertEqual(server.explain(filler(1 << 20)).status, 200)


class DeploymentTest(unittest.TestCase):
    def test_access_token(self):
        def basic(pair):
            return "Basic " + base64.b64encode(pair).decode()

        with tempfile.NamedTemporaryFile("w") as file:
            print("se:sam", file=file, flush=True)
            for flags, env in (["--token-file", file.name], {}), ([], {"CUDAWHY_TOKEN": "se:sam"}):
                with Server(*flags, env=env) as server:
                    for good in "Bearer se:sam", basic(b"anyone:se:sam"), basic(b":se:sam"):
                        answer = server.explain(b"text", {"Authorization": good})
                        self.assertEqual(answer.status, 200)
                    for bad in "", "Bearer ", "Bearer se:", "Bearer se:samse:sam", basic(b"se:sam"):
                        answer = server.explain(b"text", {"Authorization": bad})
                        self.assertEqual(answer.refusal(), (401, "unauthorized"))
                    self.assertIn("Basic", server.get("/").headers["WWW-Authenticate"])
                    self.assertEqual(server.request("POST", "/explain", b"text").status, 401)
                    self.assertEqual(server.get("/healthz").status, 200)

    def test_base_path(self):
        with Server("--base-path", "tools/why/") as server:
            self.assertIn("/tools/why/\n", server.greeting)
            self.assertEqual(server.get("/tools/why").headers["Location"], "./why/")
            for path in "/tools/why/", "/tools/why/causes", "/causes", "/healthz":
                self.assertEqual(server.get(path).status, 200, path)
            self.assertEqual(server.get("/tools/whycauses").status, 404)

    def test_sigterm_finishes_requests_and_takes_no_more(self):
        with Server() as server:
            idle = server.connect()
            uploading = server.connect(post_head(len(SAMPLE)) + SAMPLE[:100])
            server.process.terminate()
            self.assertEqual(idle.recv(1), b"")
            uploading.sendall(SAMPLE[100:])
            answer = read_answer(uploading)
            self.assertEqual(answer.json()["failure"], "device-assert")
            self.assertEqual(answer.headers["Connection"], "close")
            self.assertEqual(server.process.wait(20), 0)

    def test_a_second_signal_does_not_wait(self):
        server = Server()
        self.addCleanup(server.process.kill)
        with server.process.stdout, server.connect(post_head(100)), server.connect() as idle:
            server.process.terminate()
            self.assertEqual(idle.recv(1), b"")
            server.process.terminate()
            self.assertEqual(server.process.wait(20), -signal.SIGTERM)

    def test_bad_settings_are_named(self):
        with Server() as server:
            for flags, message in [
                (["--port", str(server.port)], "in use"),
                (["--max-body", "lots"], "--max-body takes"),
                (["--max-headers", "1M"], "at most 60 KiB"),
                (["--base-path", "/a b"], "--base-path takes"),
                (["--token-file", "/no/such/file"], "cannot read the token file"),
                (["--token-file", ""], "needs a file's name"),
                (["--token-file", os.devnull], "is empty"),
            ]:
                with self.subTest(flags):
                    command = [BINARY, "serve", *flags]
                    done = subprocess.run(
                        command, capture_output=True, text=True, timeout=20, check=False
                    )
                    self.assertEqual(done.returncode, 2)
                    self.assertIn(message, done.stderr)


if __name__ == "__main__":
    unittest.main()
