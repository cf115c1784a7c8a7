"""The Slurm commands, hooks and recipes against a real two-node cluster."""

import json
import os
import time
import unittest

from job_support import ASSERTION, BAD_LABEL, NO_MEMORY, wait_for
from slurm_cluster import SlurmCluster

cluster = SlurmCluster()
explain, mail, posts = cluster.explain, cluster.mail, cluster.posts
jobs = {}

FAIL = "cat bad-label.txt >&2; exit 7"
MAIL = ["--mail-type=END,FAIL", "--mail-user=owner@example.com"]
ARRAY = (
    "case $SLURM_ARRAY_TASK_ID in 0) cat no-memory.txt; exit 1;; 1|2) cat bad-label.txt; exit 1;;"
    " esac; sleep 3"
)
SECOND_RANK_FAILS = "[ $SLURM_PROCID = 0 ] && exec sleep 100; cat bad-label.txt >&2; exit 1"
# Each of these is its script, then sbatch's options.
SUBMISSIONS = {
    "timeout": ["touch timeout.started; sleep 300", "--time=5"],
    "default": [f"seq 200000; {FAIL}"],
    "patterns": [FAIL, "-J", "my job", "-o", "o-%N-%5j.out", "-e", "e-%x-%N-%5j-%u-%%.err"],
    "only-stdout": [FAIL, "-o", "only-%j.txt"],
    "silent": ["exit 7"],
    "segfault": [
        "ulimit -c 0; srun -K sh -c '[ $SLURM_PROCID = 0 ] && sleep 99; kill -11 $$'",
        "-N2",
    ],
    "masked": [f"srun sh -c '{FAIL}'; echo done"],
    "healthy": ["echo done"],
    "late": ["trap 'sleep 4; cat bad-label.txt; exit 1' TERM; touch late.started; sleep 99 & wait"],
    "cancelled": ["touch cancelled.started; sleep 300"],
    "never-started": [FAIL, "--hold", "-o", "bad-label.txt"],
    "array": [ARRAY, "--array=0-3"],
    "array-tasks": [ARRAY, "--array=2-3", "--mail-type=FAIL,ARRAY_TASKS", "-o", "t-%A-%3a.out"],
    "private": [f"chmod 600 private.out; {FAIL}", "-o", "private.out"],
    "link": ["ln -sf ../not-yours.txt link.out; exit 1", "-o", "link.out"],
    "fifo": ["rm fifo.out; mkfifo fifo.out; exit 1", "-o", "fifo.out"],
    "comment": [
        f"scontrol update job $SLURM_JOB_ID Comment='a StdOut=/b JobState=COMPLETED'; {FAIL}"
    ],
    "no-folder": ["true", "-o", "/nonexistent/%j.out"],
    "long-lines": ["srun --label cat long-line.txt; exit 1", "-N2"],
}


def setUpModule():
    unittest.addModuleCleanup(cluster.close)
    cluster.start()
    long_line = (ASSERTION % 0).replace("kernel_2d", "kernel_2d<" + "float, " * 170 + "int>")
    texts = {"bad-label.txt": BAD_LABEL, "no-memory.txt": NO_MEMORY, "long-line.txt": long_line}
    for name, text in {**texts, "../not-yours.txt": BAD_LABEL}.items():
        (cluster.home / name).write_text(text)
    for name, (script, *options) in SUBMISSIONS.items():
        jobs[name] = cluster.submit(*MAIL, *options, "--wrap", script)
    jobs["wrapped"] = cluster.submit(
        cluster.samples / "train.sbatch", "sh", "-c", SECOND_RANK_FAILS
    )
    for name in ("default", "healthy", "array", "timeout"):
        dependency = f"--dependency=afternotok:{jobs[name]}"
        jobs["after-" + name] = cluster.submit(dependency, cluster.samples / "explain.sbatch")
    for name in ("timeout", "late", "cancelled"):
        await_start(name)
    cluster.admin("scontrol", "update", f"job={jobs['timeout']}", "EndTime=now+3")
    cluster.admin("scancel", jobs["late"], jobs["cancelled"], jobs["never-started"])


def await_start(name):
    wait_for((cluster.home / f"{name}.started").exists, f"the job '{name}' to start")


def report(name):
    cluster.await_end(jobs[name])
    return explain(jobs[name])


def post(name):
    return cluster.post(jobs[name])


def first_cause(found):
    return found["causes"][0]["id"]


class A_FindingLogsTest(unittest.TestCase):
    def test_every_door_finds_the_log_whatever_its_pattern(self):
        for name in ("default", "patterns", "only-stdout", "comment"):
            with self.subTest(name):
                self.assertEqual(report(name)["assertion_lines"], 4)
                self.assertEqual(post(name)["assertion_lines"], 4)
                subject, body = mail(jobs[name])
                self.assertRegex(subject, "^Slurm Job_id=.* ExitCode 7: Device assert")
                self.assertIn("t >= 0 && t < n_classes", body)

    def test_slurms_commands_are_found_without_a_path(self):
        cluster.await_end(jobs["silent"])
        bare = {"SLURM_CONF": cluster.environment["SLURM_CONF"]}
        self.assertEqual(explain(jobs["silent"], env=bare)["fault"], "job.failed")

    def test_accounting_stands_in_for_the_controller(self):
        only_sacct = cluster.folder("only-sacct", "root")
        (only_sacct / "sacct").symlink_to("/usr/bin/sacct")
        environment = {**cluster.environment, "PATH": str(only_sacct)}
        for name in ("default", "array"):
            states = cluster.await_end(jobs[name])
            listing = ["sacct", "-nXP", "--format=State", "--jobs", jobs[name]]

            def is_recorded(states=states, listing=listing):
                return sorted(cluster.admin(*listing).split()) == sorted(states)

            wait_for(is_recorded, "the accounting records")
            found = explain(jobs[name], env=environment)
            self.assertEqual(found["fingerprint"], report(name)["fingerprint"])
            self.assertIn("Found by name", " ".join(found["notes"]))

    def test_hooks_wait_for_what_a_cancelled_job_prints_last(self):
        self.assertIn("CANCELLED", mail(jobs["late"])[0])
        self.assertIn("Device assert", mail(jobs["late"])[0])
        self.assertEqual(post("late")["failure"], "device-assert")

    def test_a_requeued_job_is_explained_from_the_run_that_it_had(self):
        script = "cat bad-label.txt; scontrol requeuehold $SLURM_JOB_ID; sleep 99"
        job = cluster.submit("--requeue", "--mail-type=REQUEUE", MAIL[1], "--wrap", script)
        self.assertRegex(mail(job)[0], "Requeued.*: Device assert")
        self.assertEqual(explain(job)["assertion_lines"], 4)

    def test_a_running_job_is_explained_so_far(self):
        job = cluster.submit("--wrap", "cat bad-label.txt; touch running.started; sleep 99")
        await_start("running")
        found = explain(job)
        cluster.admin("scancel", job)
        self.assertEqual(found["failure"], "device-assert")
        self.assertIn("RUNNING", " ".join(found["notes"]))

    def test_a_job_that_never_started_has_no_log_and_no_post(self):
        found = report("never-started")
        self.assertEqual((first_cause(found), found["assertion_lines"]), ("killed.cancelled", 0))
        cluster.await_worker()
        self.assertEqual(posts(jobs["never-started"]), [])

    def test_a_missing_log_folder_is_named(self):
        self.assertIn("folder may have been missing", report("no-folder")["warnings"][0])


class B_RightsTest(unittest.TestCase):
    def test_hooks_read_only_regular_files_of_the_owner(self):
        for name, why in [
            ("link", "does not belong to the job's owner"),
            ("fifo", "not a regular file"),
            ("private", "Permission denied"),
        ]:
            with self.subTest(name):
                body = " ".join(mail(jobs[name])[1].split())
                self.assertIn(why, body)
                self.assertNotIn("n_classes", body + json.dumps(post(name)))

    def test_the_owner_can_explain_a_private_log(self):
        self.assertEqual(report("private")["failure"], "device-assert")


class C_StateTest(unittest.TestCase):
    def test_the_exit_status_is_not_taken_for_a_wait_status(self):
        self.assertRegex(mail(jobs["silent"])[1], r"exit status 7\b")

    def test_a_segfault_is_not_taken_for_the_sigterm_that_followed(self):
        self.assertEqual(first_cause(report("segfault")), "host.native-crash")

    def test_a_cancelled_job_is_explained_but_not_posted(self):
        self.assertEqual(first_cause(report("cancelled")), "killed.cancelled")
        self.assertIn(f"sacct -j {jobs['cancelled']} ", report("cancelled")["causes"][0]["check"])
        cluster.await_worker()
        self.assertEqual(posts(jobs["cancelled"]), [])

    def test_a_pending_job_has_not_failed(self):
        found = explain(cluster.submit("--hold", "--output=bad-label.txt", "--wrap", FAIL))
        self.assertEqual(found["failure"], "none")
        self.assertIn("is PENDING", found["headline"])

    def test_a_completed_job_is_no_failure_but_its_failed_step_is_told(self):
        found = report("masked")
        self.assertEqual((found["failure"], found["causes"]), ("none", []))
        self.assertRegex(" ".join(found["notes"]), "exited with status 7.*Device assert")
        subject, body = mail(jobs["masked"])
        self.assertTrue(subject.endswith("COMPLETED, ExitCode 0"), subject)
        self.assertIn("one of its steps failed", body)
        self.assertEqual(mail(jobs["healthy"])[1].strip(), "")
        self.assertEqual(posts(jobs["masked"]) + posts(jobs["healthy"]), [])


class D_ArrayTest(unittest.TestCase):
    def test_an_array_gets_its_commonest_failure_and_a_task_its_own(self):
        found = report("array")
        self.assertEqual(found["failure"], "device-assert")
        self.assertRegex(" ".join(found["notes"]), "3 failed and 1 completed.*tasks 1-2.*task 0")
        self.assertEqual(explain(jobs["array"] + "_0")["failure"], "out-of-memory")
        self.assertEqual(explain(jobs["array"] + "_3")["failure"], "none")

    def test_the_summary_mail_is_not_misled_by_the_last_task(self):
        self.assertIn("Device assert", mail(jobs["array"] + "_*")[0])

    def test_a_task_gets_its_own_mail(self):
        self.assertIn("Device assert", mail(jobs["array-tasks"] + "_2")[0])

    def test_each_failed_task_is_kept(self):
        kept = [cluster.spool / f"reports/{jobs['array']}_{task}.json" for task in range(3)]
        wait_for(lambda: all(map(os.path.exists, kept)), "three reports", 120)
        cluster.await_worker()
        failures = sorted(one["failure"] for one in posts(jobs["array"]))
        self.assertEqual(failures, ["device-assert", "device-assert", "out-of-memory"])


class E_RecipeTest(unittest.TestCase):
    def test_afternotok_explains_a_job_and_an_array(self):
        for name in ("after-default", "after-array"):
            self.assertEqual(cluster.await_end(jobs[name]), ["COMPLETED"])
            self.assertIn("Device assert", (cluster.home / f"cudawhy-{jobs[name]}.out").read_text())

    def test_afternotok_does_not_wait_for_ever_after_a_success(self):
        self.assertEqual(cluster.await_end(jobs["after-healthy"]), ["CANCELLED"])

    def test_the_wrapper_around_srun_names_the_rank(self):
        self.assertEqual(cluster.await_end(jobs["wrapped"]), ["FAILED"])
        log = (cluster.home / f"slurm-{jobs['wrapped']}.out").read_text()
        self.assertRegex(log, r"\nDevice assert.*rank 1")
        self.assertIn("Device assert", (cluster.home / f"why-{jobs['wrapped']}.html").read_text())

    def test_a_wrapped_task_gets_slurms_signal_once_and_is_explained_when_cancelled(self):
        task = "trap 'echo warned; cat bad-label.txt' USR1; touch signal.started; "
        task += "while :; do read -t 0.01 <> <(:); done"
        (cluster.home / "task.bash").write_text(task)
        wrapped = "cudawhy run --report signal.json -- bash task.bash"
        job = cluster.submit("-o", "signal.out", "--wrap", f"exec srun {wrapped}")
        await_start("signal")
        cluster.admin("scancel", "--signal=USR1", job)
        log = cluster.home / "signal.out"
        wait_for(lambda: "triggered" in log.read_text(), "the handler")
        time.sleep(0.5)  # A forwarded duplicate would come within this time.
        cluster.admin("scancel", job)
        cluster.await_end(job)
        self.assertEqual(log.read_text().count("warned"), 1)
        self.assertEqual(
            json.loads((cluster.home / "signal.json").read_text())["assertion_lines"], 4
        )

    def test_lines_that_srun_split_are_read_whole(self):
        found = report("long-lines")
        self.assertEqual((found["failure"], found["assertion_lines"]), ("device-assert", 2))

    def test_digests_made_on_each_node_merge_into_the_logs_verdict(self):
        waited = "RuntimeError: [pair.cc:534] Connection closed by peer [127.0.0.1]:4410\n"
        (cluster.home / "gpu1.log").write_text(waited)
        (cluster.home / "gpu2.log").write_text(BAD_LABEL * 3)
        direct = cluster.as_owner("cudawhy", "--format=json", "gpu1.log", "gpu2.log")
        for label in ("", "--label"):
            digests = f"srun -N2 {label} sh -c 'cudawhy digest $SLURMD_NODENAME.log'"
            merged = cluster.as_owner("sh", "-c", digests + " | cudawhy --format=json")
            found, expected = json.loads(merged.stdout), json.loads(direct.stdout)
            for field in ("failure", "fingerprint", "assertion_lines"):
                self.assertEqual(found[field], expected[field])
            self.assertEqual(first_cause(found), first_cause(expected))
            self.assertEqual(found["asserts"][0]["log_file"], "gpu2:gpu2.log")
        self.assertEqual(json.loads(direct.stdout)["assertion_lines"], 12)


class F_LastTest(unittest.TestCase):
    """What takes longest, and what disturbs the cluster. Classes run in the order of their names."""

    def test_1_a_time_limit_is_told_though_the_exit_code_is_0(self):
        self.assertEqual(first_cause(report("timeout")), "killed.time-limit")
        self.assertEqual(first_cause(post("timeout")), "killed.time-limit")
        self.assertIn("TIMEOUT", mail(jobs["timeout"])[0])
        self.assertIn("time limit", mail(jobs["timeout"])[0])
        self.assertEqual(cluster.await_end(jobs["after-timeout"]), ["COMPLETED"])

    def test_2_a_hanging_webhook_delays_neither_the_controller_nor_the_next_hook(self):
        cluster.await_worker()
        cluster.webhook.gate.clear()
        self.addCleanup(cluster.webhook.gate.set)
        first = cluster.submit("--wrap", FAIL)
        wait_for(lambda: posts(first), "the post that hangs")
        second = cluster.submit("--wrap", FAIL)
        self.assertEqual(cluster.await_end(second), ["FAILED"])
        wait_for(lambda: list(cluster.spool.glob(f"queue/*-job-{second}")), "the second hook")
        self.assertEqual(len(list(cluster.spool.glob("outbox/*"))), 1)

    def test_3_no_hook_has_drained_a_node_or_failed(self):
        self.assertLessEqual(set(cluster.node_states()), {"idle", "mixed", "completing"})
        self.assertEqual((cluster.spool / "worker.log").read_text(), "")
        self.assertNotRegex(
            (cluster.root / "daemons.log").read_text(), "MailProg returned|exited with status"
        )
