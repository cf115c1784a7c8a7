"""Whole reports, checked by a JSON Schema validator and GitHub's Markdown parser."""

import json
import random
import subprocess
from xml.etree import ElementTree

import jsonschema
from cli_support import FAILED, HEALTHY, ROOT, CommandLineTest, cudawhy

SAMPLES = sorted((ROOT / "samples/logs").glob("*.log"))
SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())


def closed(schema):
    """The published schema allows later additions. This one allows only what it describes."""
    if not isinstance(schema, dict):
        return schema
    if schema.get("$ref") == "#/$defs/place":
        place = SCHEMA["$defs"]["place"]
        schema = {key: value for key, value in schema.items() if key != "$ref"} | {
            "properties": place["properties"] | schema["properties"],
            "required": sorted({*place["required"], *schema["required"]}),
        }
    schema = {key: closed(value) for key, value in schema.items()}
    if "required" in schema:
        schema["additionalProperties"] = False
    if "examples" in schema:
        schema["enum"] = schema["examples"]
    return schema


def markdown_nodes(markdown):
    """Each node's kind and text, in order."""
    command = ["cmark-gfm", "--to", "xml", "-e", "autolink", "-e", "table", "-e", "strikethrough"]
    xml = subprocess.run(command, input=markdown, capture_output=True, text=True, check=True).stdout
    return [(it.tag.split("}")[1], it.text or "") for it in ElementTree.fromstring(xml).iter()]


class FormatTest(CommandLineTest):
    def test_json_follows_its_schema(self):
        schema = closed(SCHEMA)
        jsonschema.Draft202012Validator.check_schema(schema)
        validator = jsonschema.Draft202012Validator(schema)
        self.assertTrue(SAMPLES)
        reports = [self.report(stdin=log) for log in ("", HEALTHY, FAILED)]
        reports.append(self.report(ROOT / "samples/project/job.log"))
        self.assertTrue(reports[-1]["launch"] and reports[-1]["causes"][0]["edit"])
        for report in reports + [self.report(sample) for sample in SAMPLES]:
            validator.validate(report)
            self.assertLessEqual(sum(cause["probability"] for cause in report["causes"]), 1)

    def test_every_sample_fits_a_screen(self):
        for sample in SAMPLES:
            self.assertLessEqual(cudawhy(sample).stdout.count("\n"), 32, sample)

    def test_log_text_never_becomes_markdown(self):
        pieces = [
            "`",
            "```",
            " ",
            "@zz",
            "<zz>",
            "[zz](zz)",
            "*zz*",
            "#1zz",
            "http://zz",
            "\\",
            "|",
        ]
        generator = random.Random(3)
        for _ in range(25):
            text = "@zz" + "".join(generator.choices(pieces, k=12))
            log = FAILED.replace("self.embed(ids)", text).replace("srcIndex", text.replace("`", ""))
            for variant in (
                log,
                f"{FAILED[FAILED.index('Traceback') :].split('Runtime')[0]}KeyError: {text}\n",
            ):
                markdown = cudawhy("--format", "markdown", stdin=variant).stdout
                self.assertIn("@zz", markdown)
                for kind, content in markdown_nodes(markdown):
                    self.assertNotRegex(kind, "^(html|link|image|em|table)", markdown)
                    if kind == "text":
                        self.assertNotRegex(content, r"[@#<*\[]|://", markdown)

    def test_markdown_keeps_each_fix_whole(self):
        for sample in SAMPLES:
            nodes = markdown_nodes(cudawhy("--format", "markdown", sample).stdout)
            for before, between, after in zip(nodes, nodes[1:], nodes[2:], strict=False):
                split = (before[0], between, after[0]) == ("code", ("text", " "), "code")
                self.assertFalse(split, (sample, before, after))
            blocks = [content.strip() for kind, content in nodes if kind == "code_block"]
            for cause in self.report(sample)["causes"][:1]:
                for fix in cause["fixes"]:
                    if "  # " in fix and fix[0].islower():
                        self.assertIn(fix, blocks, sample)

    def test_the_thread_map_covers_every_file_and_tells_blocks_apart(self):
        line = "a.cu:1: k: block: [{}], thread: [{},0,0] Assertion `x < n` failed.\n"
        first = self.write("0.log", line.format("0,0,0", 1) + line.format("0,1,0", 2))
        second = self.write("1.log", line.format("0,0,0", 3) + line.format("5,0,0", 4))
        digests = self.write("job.digest", cudawhy("digest", first, second).stdout)
        for inputs in (first, second), (digests,):
            (assertion,) = self.report(*inputs)["asserts"]
            rows = [(it["block"], it["y"], it["threads"]) for it in assertion["thread_map"]]
            self.assertEqual(rows, [(0, 0, [1, 3]), (5, 0, [4]), (0, 1, [2])])
            self.assertEqual(assertion["blocks"], 3)

    def test_bad_positions_and_losses_are_those_of_the_log(self):
        losses = "".join(f"step {n} loss {n}.5\n" for n in range(100)) + "step 100 loss nan\n"
        flood = "".join(
            f"IndexKernelUtils.cu:16: vectorized_gather_kernel: block: [{block},0,0], "
            "thread: [0,0,0] Assertion `ind >=0 && ind < ind_dim_size` failed.\n"
            for block in (13, 14, 15, 30, 31, 47)
        )
        report = self.report(stdin=losses + flood)
        self.assertEqual(report["bad_positions"]["runs"], [[13, 15], [30, 31], [47, 47]])
        self.assertEqual(report["bad_positions"]["row_length"], 16)
        values = [reading["value"] for reading in report["losses"]["readings"]]
        self.assertEqual(values, [n + 0.5 for n in range(69, 100)] + [None])
