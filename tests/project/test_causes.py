"""A project for each way to a bound and a value. Each is also mended, and must then prove nothing."""

import json

from project_support import ProjectTest, npy, place, png

LOOP = """
for x, y in torch.utils.data.DataLoader(data, batch_size=2):
    loss = criterion(model(x), y)  # launch
    loss.backward()  # late
"""


def classifier(setup, classes="3"):
    """`setup` makes `labels`."""
    return (
        f"import csv, json, os, sys, numpy, pandas, torch, yaml\n{setup}\n"
        "data = torch.utils.data.TensorDataset(torch.rand(len(labels), 4), torch.tensor(labels))\n"
        f"model = torch.nn.Linear(4, {classes})\n"
        "criterion = torch.nn.CrossEntropyLoss()\n" + LOOP
    )


class BoundTest(ProjectTest):
    def check(self, setup, classes, files, changed, before=""):
        self.write({"train.py": classifier(f"labels = [0, 1, 2, 3]\n{setup}", classes), **files})
        report = self.explain("class-loss", before)
        self.assert_finds(report, "label.class-count", 3, 3)
        edit = report["causes"][0]["edit"]
        self.assertEqual((place(report["bound"]), edit["changed"]), (place(edit), changed))
        self.change(edit["file"], edit["code"], changed)
        self.assert_claims_nothing(self.explain("class-loss", before.replace("3", "4")))

    def test_a_constant_of_another_module(self):
        files = {"sizes.py": "WIDTH, CLASSES = 3, 3"}
        self.check("from sizes import *", "CLASSES", files, "WIDTH, CLASSES = 3, 4")

    def test_yaml_that_inherits_beside_an_unused_config(self):
        files = {
            "base.yaml": "head: &head {classes: 3}\nmodel:\n  <<: *head",
            "job.yaml": "base: base.yaml",
            "unused.yaml": "model: {classes: 2}",
        }
        setup = "own = yaml.safe_load(open('job.yaml'))\nc = {**yaml.safe_load(open(own['base'])), **own}"
        self.check(setup, "c['model']['classes']", files, "head: &head {classes: 4}")

    def test_json(self):
        files = {"c.json": '{\n  "rate": 3,\n  "classes": 3\n}'}
        self.check("c = json.load(open('c.json'))", "c['classes']", files, '"classes": 4')

    def test_toml_in_a_data_class(self):
        setup = (
            "import dataclasses, tomllib\n@dataclasses.dataclass\nclass C:\n    classes: int = 9\n"
            "c = C(**tomllib.load(open('c.toml', 'rb'))['model'])"
        )
        self.check(setup, "c.classes", {"c.toml": "[model]\nclasses = 3"}, "classes = 4")

    def test_a_python_config_with_a_base(self):
        files = {
            "a.py": "_base_ = ['b.py']\nmodel = dict(depth=2)",
            "b.py": "model = dict(classes=3)",
        }
        setup = "from mmengine import Config\nc = Config.fromfile('a.py')"
        self.check(setup, "c.model.classes", files, "model = dict(classes=4)")

    def test_a_script_that_the_log_shows(self):
        setup = "import argparse\np = argparse.ArgumentParser()\np.add_argument('-n', type=int, default=9)"
        files = {"go.sh": "N=3\npython train.py -n $N", "other.sh": "python train.py -n 2"}
        self.check(setup, "p.parse_args().n", files, "N=4", "+ python train.py -n 3\n")

    def test_a_number_that_gives_the_value_too_is_not_the_one_to_change(self):
        for ids, bad in (
            ("torch.randint(1, SIZE + 1, (9,))", 4),
            ("torch.arange(len([0] + [7, 8, 9, 8, 7][:SIZE]))", 4),
        ):
            with self.subTest(ids):
                self.write(
                    {
                        "train.py": f"""
                    import torch
                    SIZE = 4
                    table = torch.nn.Embedding(SIZE, 8)  # edit
                    rows = table({ids})  # launch
                    print(rows)  # late
                    """
                    }
                )
                report = self.explain("lookup")
                self.assert_finds(report, "embedding.id-range", 4, bad)
                self.assertIsNone(report["causes"][0]["edit"]["changed"])

    def test_a_head_that_is_right_is_passed_over(self):
        self.write(
            {
                "train.py": """
            import torch
            import torch.nn.functional as F
            class Net(torch.nn.Module):
                def __init__(self):
                    super().__init__()
                    self.colour = torch.nn.Linear(4, 2)  # edit
                    self.shape = torch.nn.Linear(4, 9)
                def loss(self, x, colour, shape):
                    first = F.cross_entropy(self.colour(x), colour)  # launch
                    return first + F.cross_entropy(self.shape(x), shape)
            loss = Net().loss(torch.rand(3, 4), torch.tensor([0, 1, 2]), torch.tensor([0, 8, 4]))
            print(loss.item())  # late
            """
            }
        )
        self.assert_finds(self.explain("class-loss"), "label.class-count", 2, 2)


class ArgumentsTest(ProjectTest):
    def setUp(self):
        super().setUp()
        setup = (
            "import argparse\np = argparse.ArgumentParser()\np.add_argument('--n', type=int, default=3)\n"
            "labels = [0, 1, 2, 3]"
        )
        self.write({"train.py": classifier(setup, "p.parse_args().n")})

    def test_a_default_is_only_assumed(self):
        report = self.explain("class-loss")
        self.assert_finds(report, "label.class-count", 3, 3, proven=False)
        self.assertIn("does not show the job's arguments", report["notes"][0])

    def test_the_log_overrides_a_default(self):
        for shown in "Namespace(n={})\n", "+ python train.py --n={}\n":
            with self.subTest(shown):
                self.assert_finds(
                    self.explain("class-loss", shown.format(2)), "label.class-count", 2, 3
                )
                self.assert_claims_nothing(self.explain("class-loss", shown.format(4)))

    def test_a_required_argument_is_tried_with_what_is_named_after_it(self):
        setup = (
            "import argparse, importlib\np = argparse.ArgumentParser()\n"
            "p.add_argument('--head', required=True)\nlabels = [0, 1, 2, 3]\n"
            "head = importlib.import_module('heads.' + p.parse_args().head)"
        )
        files = {"heads/wide.py": "N = 4", "heads/narrow.py": "N = 3  # edit"}
        self.write({"train.py": classifier(setup, "head.N")} | files)
        self.assert_finds(self.explain("class-loss"), "label.class-count", 3, 3, proven=False)

    def test_the_groups_of_a_hydra_config_are_tried(self):
        self.write(
            {
                "train.py": """
                    import hydra, torch
                    @hydra.main(config_path="conf", config_name="main")
                    def main(c):
                        scores, labels = torch.rand(4, c.head.n), torch.tensor([0, 1, 2, 3])
                        loss = torch.nn.functional.cross_entropy(scores, labels)  # launch
                        loss.backward()  # late
                    main()  # call
                    """,
                "conf/main.yaml": "defaults:\n  - head: wide",
                "conf/head/wide.yaml": "n: 4",
                "conf/head/narrow.yaml": "n: 3  # edit",
            }
        )
        report = self.explain("class-loss")
        self.assert_finds(report, "label.class-count", 3, 3, proven=False)
        self.assertIn("`head=narrow` was assumed", report["notes"][0])

    def test_of_several_tables_at_one_line_no_size_is_blamed_unseen(self):
        self.write(
            {
                "train.py": """
                    import torch
                    sizes = [12,
                             7]
                    tables = [torch.nn.Embedding(it, 4) for it in sizes]  # edit
                    rows = [table(torch.load("ids.pt")) for table in tables]
                    print(rows)  # late
                    """
            }
        )
        self.assertEqual(place(self.explain("lookup")["causes"][0]["edit"]), self.at("edit"))

    def test_of_several_configs_only_one_that_alone_fails_is_taken(self):
        setup = "c = yaml.safe_load(open(sys.argv[1]))\nlabels = [0, 1, 2, 3]"
        self.write(
            {"train.py": classifier(setup, "c['n']"), "a.yaml": "n: 4", "b.yaml": "n: 3  # edit"}
        )
        report = self.explain("class-loss")
        self.assert_finds(report, "label.class-count", 3, 3, proven=False)
        self.assertIn("`b.yaml` was assumed", report["notes"][0])
        self.write({"c.yaml": "n: 2"})
        self.assert_claims_nothing(self.explain("class-loss"))
        self.assertEqual(place(self.explain("class-loss", "config: c.yaml\n")["bound"]), "c.yaml:1")
        self.assert_claims_nothing(self.explain("class-loss", "config: a.yaml\n"))


class LabelTest(ProjectTest):
    def check(self, setup, files, cause, value, origin, remedy, proven=True):
        self.write({"train.py": classifier(setup), **files})
        report = self.explain("class-loss")
        self.assert_finds(report, cause, 3, value, proven)
        self.assertEqual(place(report["value"]), origin)
        self.write({"train.py": classifier(f"{setup}\n{remedy}")})
        self.assert_claims_nothing(self.explain("class-loss"))
        return report

    def test_csv_from_one(self):
        setup = "table = pandas.read_csv('a.csv')\nlabels = table['y'].values  # edit"
        files = {"a.csv": 'note,y\n"two\nlines",1\n,2\n,3'}
        self.check(setup, files, "label.numbering", 3, "a.csv:5", "labels = labels - 1")

    def test_tsv_with_a_sentinel(self):
        setup = "labels = [int(row[1]) for row in csv.reader(open('a.tsv'), delimiter='\\t')]"
        files = {"a.tsv": "a\t0\nb\t-1\nc\t2\nd\t1"}
        remedy = "labels = [it for it in labels if it >= 0]"
        self.check(setup, files, "label.ignore-value", -1, "a.tsv:2", remedy)

    def test_json_lines_with_one_stray_row(self):
        setup = "labels = [json.loads(line)['y'] for line in open('a.jsonl')]"
        files = {
            "a.jsonl": "\n".join(json.dumps({"y": 30 if n == 7 else n % 3}) for n in range(60))
        }
        remedy = "labels = numpy.clip(labels, 0, 2)"
        report = self.check(setup, files, "label.numbering", 30, "a.jsonl:8", remedy, proven=False)
        self.assertEqual(report["sample"], {"index": 7, "name": "a.jsonl:8"})

    def test_coco_ids(self):
        setup = "labels = [it['category_id'] for it in json.load(open('a.json'))['annotations']]"
        files = {"a.json": json.dumps({"annotations": [{"category_id": n} for n in (1, 7, 18)]})}
        remedy = "places = {1: 0, 7: 1, 18: 2}\nlabels = [places[it] for it in labels]"
        self.check(setup, files, "label.numbering", 18, "a.json:1", remedy, proven=False)

    def test_yolo_files(self):
        setup = "import glob\nlabels = [int(line.split()[0]) for f in glob.glob('y/*.txt') for line in open(f)]"
        files = {
            "y/a.txt": "0 .5 .5 .1 .1\n1 .5 .5 .1 .1",
            "y/b.txt": "2 .1 .1 .1 .1\n3 .2 .2 .1 .1",
        }
        self.check(
            setup, files, "label.class-count", 3, "y/b.txt:2", "labels = [it % 3 for it in labels]"
        )

    def test_class_folders(self):
        setup = "import torchvision\nlabels = torchvision.datasets.ImageFolder('pets').targets"
        files = {f"pets/{name}/1.jpg": b"" for name in ("cat", "dog", "eel", "fox")}
        self.check(setup, files, "label.class-count", 3, "pets/fox/1.jpg:0", "labels = labels[:3]")

    def test_npy(self):
        files = {"y.npy": npy([1, 2, 3])}
        self.check(
            "labels = numpy.load('y.npy')", files, "label.numbering", 3, "y.npy:0", "labels -= 1"
        )

    def test_bare_numbers(self):
        setup = "labels = numpy.memmap('y.bin', dtype=numpy.uint16, mode='r').astype(int)"
        self.check(
            setup, {"y.bin": b"\1\0\2\0\3\0"}, "label.numbering", 3, "y.bin:0", "labels -= 1"
        )

    def test_an_ignored_label_is_changed_only_where_the_loss_is_built(self):
        for ignored, changed in ("0", "ignore_index=-1)"), ("words['pad']", None):
            with self.subTest(ignored):
                program = classifier("words = {'pad': 0}\nlabels = [0, 1, 2, -1]")
                self.write({"train.py": program.replace("Loss()", f"Loss(ignore_index={ignored})")})
                edit = self.explain("class-loss")["causes"][0]["edit"]
                self.assertIn("CrossEntropyLoss", edit["code"])
                self.assertEqual(edit["changed"] and edit["changed"].partition("(")[2], changed)

    def test_a_subset_that_is_not_known_proves_nothing(self):
        for indices, proven in ("[0, 1, 2, 3]", True), ("tidy.rows()", False):
            with self.subTest(indices):
                subset = f"DataLoader(torch.utils.data.Subset(data, {indices}),"
                program = classifier("import tidy\nlabels = [0, 1, 2, 3]")
                self.write({"train.py": program.replace("DataLoader(data,", subset)})
                self.assertEqual(self.explain("class-loss")["causes"][0]["proven"], proven)

    def test_rows_that_an_exception_skips(self):
        setup = (
            "labels = []\nfor it in [0, 1, 2, 9]:\n    try:\n        assert it < 3\n"
            "    except AssertionError:\n        continue\n    labels.append(it)"
        )
        self.write({"train.py": classifier(setup)})
        self.assert_claims_nothing(self.explain("class-loss"))

    def test_what_an_unknown_library_may_have_remapped_proves_nothing(self):
        for line in (
            "labels = tidy.remap(labels)",
            "labels = [it for it in labels if tidy.keeps(it)]",
        ):
            with self.subTest(line):
                self.write({"train.py": classifier(f"import tidy\nlabels = [0, 1, 2, 3]\n{line}")})
                report = self.explain("class-loss")
                self.assertFalse(report["causes"][0]["proven"])
                self.assertEqual(place(report["launch"]), self.at("launch"))


class MaskTest(ProjectTest):
    def write_masks(self, masks, palette=None):
        self.write({f"masks/{n:02}.png": png([mask], palette) for n, mask in enumerate(masks)})
        self.write(
            {
                "train.py": """
            import os, numpy, torch
            from PIL import Image
            class Masks(torch.utils.data.Dataset):
                names = sorted(os.listdir("masks"))
                def __len__(self):
                    return len(self.names)
                def __getitem__(self, i):
                    mask = numpy.array(Image.open(f"masks/{self.names[i]}"))
                    return torch.rand(1, 1, 3), torch.from_numpy(mask).long()
            data, model, criterion = Masks(), torch.nn.Conv2d(1, 2, 1), torch.nn.CrossEntropyLoss()
            """.replace("\n            ", "\n")
                + LOOP
            }
        )

    def test_one_mask_of_raw_pixels(self):
        self.write_masks([[0, 255, 0] if n == 5 else [0, 1, 0] for n in range(8)])
        report = self.explain("pixel-loss")
        self.assert_finds(report, "label.mask-pixels", 2, 255)
        self.assertEqual(report["sample"], {"index": 5, "name": "masks/05.png"})
        self.change(
            "train.py",
            "        return torch.rand",
            "        mask[mask == 255] = 1\n        return torch.rand",
        )
        self.assert_claims_nothing(self.explain("pixel-loss"))

    def test_a_border_in_every_mask(self):
        self.write_masks([[0, 255, 1]] * 8, palette=[7] * 768)
        report = self.explain("pixel-loss")
        self.assert_finds(report, "label.ignore-value", 2, 255)
        self.assertIsNone(report["sample"])
        self.change("train.py", "CrossEntropyLoss()", "CrossEntropyLoss(ignore_index=255)")
        self.assert_claims_nothing(self.explain("pixel-loss"))


class TextTest(ProjectTest):
    MODEL = {
        "config.json": '{\n"model_type": "gpt2",\n"n_positions": 4,\n"vocab_size": 3\n}',
        "vocab.json": '{"a": 0, "b": 1, "end": 2}',
    }

    def write_job(self, setup, texts, model="base"):
        self.write(
            {
                "texts.txt": "\n".join(texts),
                "train.py": f"""
            from transformers import AutoModelForCausalLM, AutoTokenizer
            tokenizer = AutoTokenizer.from_pretrained("{model}")
            model = AutoModelForCausalLM.from_pretrained("{model}")
            {setup}
            batch = tokenizer(open("texts.txt").readlines(), padding=True, return_tensors="pt")
            out = model(**batch)  # launch
            print(out.logits.sum().item())  # late
            """,
            }
        )

    def test_an_added_token_with_no_resize(self):
        self.write({f"base/{name}": text for name, text in self.MODEL.items()})
        self.write_job("tokenizer.add_special_tokens({'pad_token': 'pad'})  # edit", ["a b", "a"])
        self.assert_finds(self.explain("lookup"), "token.vocab-size", 3, 3)
        self.change("train.py", "  # edit", "; model.resize_token_embeddings(len(tokenizer))")
        self.assert_claims_nothing(self.explain("lookup"))

    def test_a_long_text_for_a_model_in_the_cache(self):
        stored = "../.cache/huggingface/hub/models--lab--tiny"
        self.write({f"{stored}/snapshots/abc/{name}": text for name, text in self.MODEL.items()})
        self.write({f"{stored}/refs/main": "abc"})
        self.write_job("tokenizer.pad_token = 'end'", ["a", "a b a b a b", "b"], "lab/tiny")
        report = self.explain("lookup")
        self.assert_finds(report, "token.sequence-length", 4, 5)
        self.assertEqual(report["sample"]["name"], "texts.txt:2")
        self.change("train.py", "padding=True", "padding=True, truncation=True, max_length=4")
        self.assert_claims_nothing(self.explain("lookup"))

    def test_a_tokenizers_own_list_of_tokens_holds_no_sample(self):
        tokenizer = {"added_tokens": [{"id": 3, "content": "pad"}], "model": {"vocab": {"a": 0}}}
        self.write({"base/config.json": self.MODEL["config.json"]})
        self.write({"base/tokenizer.json": json.dumps(tokenizer)})
        self.write_job("tokenizer.pad_token = 'pad'", ["a a"] * 40 + ["a"])
        report = self.explain("lookup")
        self.assertEqual((report["value"]["value"], report["sample"]), (3, None))

    def test_labels_that_alias_the_inputs(self):
        self.write(
            {
                "train.py": """
            import torch
            words = torch.nn.Embedding(9, 4)
            ids = torch.tensor([1, 2, 3])
            labels = ids
            labels[:2] = -100  # edit
            hidden = words(ids)  # launch
            print(hidden.sum().item())  # late
            """
            }
        )
        self.assert_finds(self.explain("lookup"), "token.special-id", 9, -100)
        self.change("train.py", "labels = ids", "labels = ids.clone()")
        self.assert_claims_nothing(self.explain("lookup"))


class ProbabilityTest(ProjectTest):
    def setUp(self):
        super().setUp()
        self.write(
            {
                "a.csv": "u,v,y\n1,2,0\n3,,1\n5,6,1",
                "train.py": """
            import pandas, torch
            table = pandas.read_csv("a.csv")
            x = table[["u", "v"]]
            x = torch.tensor(((x - x.mean()) / x.std()).values)
            model = torch.nn.Sequential(torch.nn.Linear(2, 1), torch.nn.Sigmoid())
            loss = torch.nn.BCELoss()(model(x)[:, 0], torch.tensor(table.y.values))  # launch
            loss.backward()  # late
            """,
            }
        )

    def test_a_missing_cell(self):
        report = self.explain("bce-input")
        self.assertEqual(
            (report["causes"][0]["id"], report["sample"]["name"]), ("numeric.bad-data", "a.csv:3")
        )
        self.change("train.py", '"a.csv")', '"a.csv").fillna(0)')
        self.assert_claims_nothing(self.explain("bce-input"))

    def test_no_sigmoid(self):
        self.change("a.csv", ",,", ",4,")
        self.assertNotEqual(
            self.explain("bce-input")["causes"][0]["id"], "probability.missing-sigmoid"
        )
        self.change("train.py", ", torch.nn.Sigmoid()", "")
        report = self.explain("bce-input")
        self.assertEqual(
            (report["causes"][0]["id"], report["decided"]), ("probability.missing-sigmoid", True)
        )

    def test_targets_that_were_scaled(self):
        self.change(
            "train.py", "table.y.values))  # launch", "table.y.values) - 0.5)  # launch edit"
        )
        self.assert_finds(self.explain("bce-target"), "probability.target-range", 1, -0.5)


class LaunchTest(ProjectTest):
    """Nothing is known of the data here."""

    def test_it_walks_back_into_a_call_and_round_a_loop(self):
        self.write(
            {
                "train.py": """
            import torch, somewhere
            from parts import Net
            net = Net()
            for batch in somewhere.batches():
                batch = batch.cuda()  # late
                net(batch).sum().backward()
            """,
                "parts/__init__.py": "from .net import Net",
                "parts/net.py": """
            from torch import nn
            class Net(nn.Module):
                def __init__(self):
                    super().__init__()
                    self.first, self.second = nn.Embedding(5, 2), nn.Linear(2, 2)
                def forward(self, ids):
                    hidden = self.first(  # launch
                        ids)
                    return self.second(hidden)
            """,
            }
        )
        report = self.explain("lookup")
        self.assertEqual(
            (place(report["launch"]), report["launch"]["sure"]), (self.at("launch"), True)
        )
        self.assertIn("ids.max() < self.first.num_embeddings", report["next_check"])
        self.assert_claims_nothing(report)

    def test_a_function_that_only_an_unknown_framework_calls(self):
        self.write(
            {
                "train.py": """
            import framework, torch
            class Task(framework.Base):
                def __init__(self):
                    self.judge = torch.nn.NLLLoss()
                def step(self, scores, wanted):
                    loss = self.judge(scores, wanted)  # launch
                    return loss.item()  # late
            framework.start(Task())  # call
            """
            }
        )
        self.assertEqual(place(self.explain("class-loss")["launch"]), self.at("launch"))

    def test_of_two_lines_that_may_have_the_later_is_only_probable(self):
        self.write(
            {
                "train.py": """
            import torch
            a, b = torch.nn.Embedding(5, 2), torch.nn.Embedding(7, 2)
            u = a(torch.load("u.pt"))
            v = b(torch.load("v.pt"))  # launch
            w = a(torch.tensor([4]))
            print(w.sum().item())  # late
            """
            }
        )
        launch = self.explain("lookup")["launch"]
        self.assertEqual((place(launch), launch["sure"]), (self.at("launch"), False))

    def test_with_no_kernel_named_only_a_bad_value_names_a_line(self):
        self.write({"train.py": classifier("labels = [0, 1, 2, 3]")})
        self.assert_finds(self.explain(None), "label.class-count", 3, 3)
        self.change("train.py", ", 3]", "]")
        self.assertIsNone(self.explain(None)["launch"])
