"""Loopback stand-ins for the chat services, which refuse what the real ones document as invalid."""

import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()
DROP = object()


class InvalidPayloadError(Exception):
    pass


def require(holds, rule):
    if not holds:
        raise InvalidPayloadError(rule)


def objects(value):
    """Every JSON object within a value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


def check_slack(payload, _request):
    require(0 < len(payload["text"]) <= 40_000, "text length")
    require(len(payload["blocks"]) <= 50, "50 blocks")
    for block in payload["blocks"]:
        if block["type"] == "header":
            require(block["text"]["type"] == "plain_text", "a header is plain text")
            require(len(block["text"]["text"]) <= 150, "150 characters a header")
    for item in objects(payload["blocks"]):
        if item["type"] in ("plain_text", "mrkdwn"):
            require(0 < len(item["text"]) <= 3000, "1 to 3,000 characters a text")
        if item["type"] == "mrkdwn":
            require(item.get("verbatim"), "names would become mentions")
            require(item["text"].count("```") == 2, "text escapes its code block")
    for item in objects(payload):
        if isinstance(item.get("text"), str):
            require(not re.search(r"[<>]|&(?!amp;|lt;|gt;)", item["text"]), "unescaped &, < or >")
    return 200, "ok"


def check_teams(payload, request):
    require(len(request.body.encode("utf-16-le")) <= 28_000, "28 KB")
    require(payload["type"] == "message", "type")
    (attachment,) = payload["attachments"]
    require(attachment["contentType"] == "application/vnd.microsoft.card.adaptive", "contentType")
    require(attachment["contentUrl"] is None, "contentUrl")
    require(attachment["content"]["type"] == "AdaptiveCard", "card")
    for item in objects(attachment["content"]):
        require("text" not in item or item["type"] == "TextRun", "text would be read as Markdown")
        require("entities" not in item, "mentions")
    return 202, ""


def check_discord(payload, request):
    require(request.path.endswith("wait=true"), "a lost message would return no error")
    require(re.fullmatch(r"DiscordBot \(\S+, [\d.]+\)", request.agent), "User-Agent")
    require(payload["allowed_mentions"] == {"parse": []}, "mentions")
    require(len(payload["content"]) <= 2000, "2,000 characters of content")
    require(len(payload["embeds"]) <= 10, "10 embeds")
    texts = []
    for embed in payload["embeds"]:
        limits = [
            (embed.get("title", ""), 256),
            (embed.get("description", ""), 4096),
            (embed.get("footer", {}).get("text", ""), 2048),
            *((field["value"], 1024) for field in embed.get("fields", [])),
        ]
        require(all(len(text) <= limit for text, limit in limits), "length within an embed")
        texts += [text for text, _ in limits]
    require(sum(map(len, texts)) <= 6000, "6,000 characters in all embeds")
    for text in [payload["content"], *texts]:
        require(text.count("```") % 2 == 0, "text escapes its code block")
        prose = re.sub(r"\\.", "?", "".join(text.split("```")[::2]))
        require(not re.search(r"[<\[`]|://", prose), "unescaped markup or link")
    return 200, "{}"


def check_alertmanager(payload, request):
    require(request.path.endswith("/api/v2/alerts"), "path")
    require(isinstance(payload, list), "a list of alerts")
    for alert in payload:
        require(alert["labels"], "labels")
        for name, value in alert["labels"].items():
            require(re.fullmatch(r"[a-zA-Z_]\w*", name) and isinstance(value, str), "label")
    return 200, ""


CHECKS = {
    "slack": check_slack,
    "teams": check_teams,
    "discord": check_discord,
    "alertmanager": check_alertmanager,
    "json": lambda _payload, _request: (204, ""),
}


@dataclass
class Request:
    path: str
    body: str
    time: float
    agent: str = "DiscordBot (test, 1)"

    @property
    def service(self):
        return self.path.split("/")[1]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        request = Request(self.path, body, time.monotonic(), self.headers["User-Agent"])
        self.server.requests.append(request)
        script = self.server.scripts.get(request.service)
        reply = script.pop(0) if script else self.judge(request)
        if reply is HANG:
            self.server.closing.wait()
        elif reply is not DROP:
            self.answer(*reply)

    def judge(self, request):
        try:
            require(self.headers["Content-Type"] == "application/json", "content type")
            return CHECKS[request.service](json.loads(request.body), request)
        except (InvalidPayloadError, KeyError, ValueError) as error:
            self.server.refusals.append(f"{request.service}: {error!r}")
            return 400, "invalid_payload"

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class MockServices(ThreadingHTTPServer):
    """Serves /SERVICE/...; `scripts[SERVICE]` lists replies that come before the normal ones."""

    request_queue_size = 32

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.scheme = "https" if tls else "http"
        self.requests, self.refusals, self.scripts = [], [], {}
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, service):
        prefix = "" if service == "json" else f"{service}+"
        return f"{prefix}{self.scheme}://127.0.0.1:{self.server_port}/{service}/hidden"

    def received(self, service):
        return [request for request in self.requests if request.service == service]
