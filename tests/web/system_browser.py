"""Runs *.test.js in Chromium and Firefox, against servers and an nginx that it starts."""

import os
import shutil
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from web_server import ROOT, Server

CHROMIUM = shutil.which("chromium")
FIREFOX = shutil.which("firefox-esr")
NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")

# The location is the one that docs/web.md shows.
NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port};
    location /tools/cudawhy/ {{
      proxy_pass http://127.0.0.1:{upstream}/;
      proxy_http_version 1.1;
      proxy_request_buffering off;
      client_max_body_size 0;
    }}
  }}
}}
"""


@unittest.skipUnless(
    CHROMIUM and FIREFOX and NGINX and (ROOT / "node_modules/playwright-core").exists(),
    "run tests/web/install.sh",
)
class BrowserTest(unittest.TestCase):
    def start_nginx(self, upstream):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        Path(folder, "nginx.conf").write_text(NGINX_CONFIG.format(port=port, upstream=upstream))
        nginx = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        self.addCleanup(nginx.wait)
        self.addCleanup(nginx.terminate)
        return port

    def test_in_chromium(self):
        self.run_in(CHROMIUM=CHROMIUM)

    def test_in_firefox(self):
        self.run_in(FIREFOX=FIREFOX)

    def run_in(self, **browser):
        plain = self.enterContext(Server())
        strict = self.enterContext(Server("--max-body", "1M", "--max-files", "8"))
        guarded = self.enterContext(
            Server("--max-body", "1M", "--max-decompressed", "2M", env={"CUDAWHY_TOKEN": "sesame"})
        )
        settings = browser | {
            "STRICT_URL": f"http://127.0.0.1:{strict.port}/",
            "PLAIN_URL": f"http://127.0.0.1:{plain.port}/",
            "PROXIED_URL": f"http://127.0.0.1:{self.start_nginx(guarded.port)}/tools/cudawhy/",
        }
        done = subprocess.run(
            ["node", "--test", "--test-reporter=tap", *sorted(ROOT.glob("tests/web/*.test.js"))],
            cwd=ROOT,
            env=os.environ | settings,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"# pass [1-9]")


if __name__ == "__main__":
    unittest.main()
