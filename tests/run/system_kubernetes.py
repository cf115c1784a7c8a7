"""The sample manifests against a real Kubernetes API server, and their commands against cudawhy.
There is no kubelet, so no pod runs."""

import contextlib
import json
import os
import secrets
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from job_support import ECC_ERROR, ROOT, JobTest, leave_the_network, wait_for

TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cudawhy/kubernetes/bin")
MANIFESTS = sorted((ROOT / "samples/kubernetes").glob("*.yaml"))
STORE = "http://127.0.0.1:7010"
client = []


def setUpModule():
    if not (TOOLS / "kube-apiserver").exists():
        raise unittest.SkipTest("needs kubernetes-server from conda-forge")
    leave_the_network()
    stack = contextlib.ExitStack()
    unittest.addModuleCleanup(stack.close)
    state = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    log = stack.enter_context((state / "log").open("a"))

    def start(program, flags):
        command = [TOOLS / program, *(f"--{name}={value}" for name, value in flags.items())]
        process = subprocess.Popen(command, env={}, stdout=log, stderr=log)
        stack.callback(process.wait)
        stack.callback(process.kill)

    token = secrets.token_hex()
    (state / "tokens").write_text(f"{token},tester,tester,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", state / "key"], check=True, stderr=log)
    start(
        "etcd",
        {"data-dir": state / "etcd", "listen-client-urls": STORE, "advertise-client-urls": STORE},
    )
    start(
        "kube-apiserver",
        {
            "etcd-servers": STORE,
            "secure-port": 7011,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "cert-dir": state,
            "token-auth-file": state / "tokens",
            "service-account-issuer": "https://127.0.0.1",
            "service-account-key-file": state / "key",
            "service-account-signing-key-file": state / "key",
        },
    )
    client.extend([TOOLS / "kubectl", "--server=https://127.0.0.1:7011", f"--token={token}"])
    client.extend([f"--certificate-authority={state}/apiserver.crt", f"--cache-dir={state}/cache"])

    def is_ready():
        time.sleep(0.5)
        return kubectl("get", "namespace", "default").returncode == 0

    try:
        wait_for(is_ready, "the API server", 120)
    except AssertionError as error:
        raise AssertionError((state / "log").read_text()) from error


def kubectl(*arguments, manifest=""):
    # An empty environment keeps the developer's own clusters out of it.
    return subprocess.run(
        [*client, *arguments], input=manifest, env={}, capture_output=True, text=True, timeout=60
    )


def apply(manifest):
    return kubectl("apply", "--dry-run=server", "--output=json", "--filename=-", manifest=manifest)


class ManifestTest(JobTest):
    def test_the_server_refuses_the_usual_mistakes_so_its_acceptance_counts(self):
        manifest = (ROOT / "samples/kubernetes/job.yaml").read_text()
        for right, wrong, complaint in [
            ("restartPolicy: Never", "restartPolicy: OnFailure", "podFailurePolicy"),
            ("values: [42]", "values: [0]", "must not be 0"),
            ("values: [42]", "values: [43, 42]", "must be ordered"),
            ("terminationMessagePolicy", "terminationMesagePolicy", "unknown field"),
        ]:
            with self.subTest(wrong):
                self.assertIn(complaint, apply(manifest.replace(right, wrong)).stderr)

    def test_each_sample_is_accepted_and_its_command_fits_its_policy(self):
        self.assertTrue(MANIFESTS)
        self.write("ecc.txt", ECC_ERROR)
        for path in MANIFESTS:
            with self.subTest(path.name):
                result = apply(path.read_text())
                self.assertEqual((result.returncode, result.stderr), (0, ""))
                self.check_command(json.loads(result.stdout)["spec"])

    def check_command(self, spec):
        [container] = spec["template"]["spec"]["containers"]
        [rule] = [rule for rule in spec["podFailurePolicy"]["rules"] if "onExitCodes" in rule]
        message = self.write("termination-log", "")
        program, *arguments = [
            word.replace(container["terminationMessagePath"], str(message))
            for word in container["command"]
        ]
        self.assertEqual(program, self.supplied_by_init_container(spec["template"]["spec"]))
        [node] = [it for it in container["env"] if "fieldRef" in it["valueFrom"]]
        self.assertEqual(node["valueFrom"]["fieldRef"]["fieldPath"], "spec.nodeName")
        self.environment[node["name"]] = "gpu-7"
        for log, gives_up, text in [("bad-label", True, "Device assert"), ("ecc", False, "ECC")]:
            status = self.cudawhy(*arguments, "sh", "-c", f"cat {log}.txt; exit 1").returncode
            self.assertEqual(status in rule["onExitCodes"]["values"], gives_up)
            self.assertIn(text, message.read_text())
        self.assertIn("host gpu-7", message.read_text())

    def supplied_by_init_container(self, pod):
        """The path at which the main container sees what the Dockerfile's image holds."""
        [init], [main], [volume] = pod["initContainers"], pod["containers"], pod["volumes"]
        copier, source, target = init["command"]
        dockerfile = (ROOT / "samples/kubernetes/Dockerfile").read_text()
        self.assertEqual((copier, "emptyDir" in volume), ("cp", True))
        self.assertIn(f"COPY bin/cudawhy {source}\n", dockerfile)
        written, read = (
            next(it["mountPath"] for it in one["volumeMounts"] if it["name"] == volume["name"])
            for one in (init, main)
        )
        return str(read / Path(target).relative_to(written))

    def test_the_node_is_read_from_what_kubectl_really_prints(self):
        pod = {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": "train-0"},
            "spec": {"nodeName": "gpu-7", "containers": [{"name": "train", "image": "train"}]},
        }
        kubectl("create", "serviceaccount", "default")
        created = kubectl("create", "--filename=-", manifest=json.dumps(pod))
        self.assertEqual(created.returncode, 0, created.stderr)
        for command in (["describe"], ["get", "--output=yaml"]):
            text = ECC_ERROR + kubectl(*command, "pod", "train-0").stdout
            report = json.loads(self.cudawhy("--format=json", stdin=text.encode()).stdout)
            self.assertEqual(report["origin"]["host"], "gpu-7")
