"""PyTorch's features must work under the probe and the recorder as they do without them."""

import contextlib
import io
import json
import pickle
import sys
import tempfile
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import torch
from torch import nn
from torch.nn import functional

cudawhy_probe = sys.modules["cudawhy_probe"]
VERSION = tuple(int(part) for part in torch.__version__.split(".")[:2])
RECORDING = cudawhy_probe.output.RECORDING
only_probe = unittest.skipIf(RECORDING, "is the probe's")
IDS = torch.tensor([[1, 2, 3], [4, 0, 2]])


def since(*version):
    return unittest.skipIf(version > VERSION, f"needs PyTorch {version}")


def print_findings_again():
    if not RECORDING:
        cudawhy_probe.violation._Latest.printed = 0


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(5, 5)

    def forward(self, ids):
        scores = self.table(ids) + functional.one_hot(ids, 5)
        picked = scores.gather(2, ids.unsqueeze(2)).sum() + scores[:, ids[0] % 2 - 1].sum()
        return picked + functional.cross_entropy(scores.flatten(0, 1), ids.flatten())


class ProbeTest(unittest.TestCase):
    def setUp(self):
        cudawhy_probe.output._notified.clear()
        cudawhy_probe.sites.known.clear()
        self.printed = io.StringIO()
        redirect = contextlib.redirect_stderr(self.printed)
        redirect.__enter__()
        self.addCleanup(redirect.__exit__, None, None, None)
        self.model = Model()
        self.expected = self.model(IDS)

    def tearDown(self):
        self.assertNotRegex(self.printed.getvalue(), "cudawhy (probe|recorder): (?!torch.compile)")

    def assert_same(self, actual, expected=None):
        torch.testing.assert_close(actual, self.expected if expected is None else expected)

    def assert_caught(self, call, *args, op="embedding"):
        with self.assertRaisesRegex(
            (IndexError, RuntimeError), "" if RECORDING else f"cudawhy probe stopped {op}: "
        ):
            call(*args)


class FeatureTest(ProbeTest):
    def test_gradients(self):
        def function(table):
            return functional.embedding(IDS, table).gather(1, IDS[:, None] % 3)[[0, -1]] ** 2

        table = torch.rand(5, 3, dtype=torch.double, requires_grad=True)
        self.assertTrue(torch.autograd.gradcheck(function, table, check_forward_ad=True))
        self.assertTrue(torch.autograd.gradgradcheck(function, table))

    def test_inference_mode_and_autocast(self):
        for mode in (torch.inference_mode, lambda: torch.autocast("cpu")):
            with mode():
                self.assert_same(self.model(IDS))
                self.assert_caught(self.model, IDS + 1)
                self.assert_caught(functional.one_hot, IDS, 2, op="one_hot")

    def test_in_place_ops_return_their_tensor_and_count_one_change(self):
        table = torch.zeros(5)
        self.assertIs(table.scatter_(0, IDS[0], 1), table)
        self.assertEqual(table._version, 1)

    def test_threads(self):
        with ThreadPoolExecutor(4) as pool:
            for result in pool.map(self.model, [IDS] * 40):
                self.assert_same(result)
            self.assert_caught(pool.submit(self.model, IDS + 1).result)

    def test_torchscript(self):
        for module in (torch.jit.script(self.model), torch.jit.trace(self.model, IDS)):
            for _ in range(3):
                self.assert_same(module(IDS))
            self.assertNotIn("aminmax", str(module.inlined_graph))
            print_findings_again()
            self.assertRaises(RuntimeError, module, IDS + 1)
            self.assertEqual("cudawhy probe stopped" in self.printed.getvalue(), not RECORDING)
            self.printed.truncate(0)

    def test_tracers_record_none_of_the_checks(self):
        from torch.fx.experimental.proxy_tensor import make_fx

        table = self.model.table
        for graph in (torch.fx.symbolic_trace(table), make_fx(table)(IDS)):
            self.assert_same(graph(IDS), table(IDS))
            self.assertEqual(graph.code.count("aminmax"), 0)

    def test_meta_and_fake_tensors(self):
        from torch._subclasses import FakeTensorMode

        self.assertTrue(torch.ones(2, 3, device="meta")[IDS.to("meta")].is_meta)
        with FakeTensorMode():
            ids = torch.ones(2, 3).long() * 99
            self.assertEqual(functional.embedding(ids, torch.ones(5, 4)).shape, (2, 3, 4))

    def test_sparse_and_quantised_tensors(self):
        dense = torch.eye(3)
        self.assert_same(
            dense.to_sparse().index_select(0, torch.tensor([-1])).to_dense(), dense[2:]
        )
        table = nn.Embedding(5, 2, sparse=True)
        table(IDS).sum().backward()
        self.assertEqual(table.weight.grad.to_dense().sum(), 12)
        quantised = torch.quantize_per_tensor(dense, 0.5, 0, torch.quint8)
        self.assert_same(quantised[[2]].dequantize(), dense[2:])

    def test_subclasses_and_modes_see_only_the_calls_that_the_program_made(self):
        calls = []

        class Watched(torch.Tensor):
            @classmethod
            def __torch_function__(cls, function, types, args=(), kwargs=None):
                calls.append(function)
                return super().__torch_function__(function, types, args, kwargs)

        class Mode(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, function, types, args=(), kwargs=None):
                calls.append(function)
                return function(*args, **(kwargs or {}))

        watched = IDS.as_subclass(Watched)
        self.assertIs(type(torch.take(IDS, watched)), Watched)
        with Mode():
            functional.one_hot(IDS, 5)
        self.assertEqual(calls, [torch.take, functional.one_hot])

    @since(2, 0)
    def test_vmap_and_grad(self):
        def loss(table, ids):
            return functional.cross_entropy(functional.embedding(ids, table), ids)

        table, gradient = self.model.table.weight.detach(), torch.func.grad(loss)
        batched = torch.func.vmap(gradient, (None, 0))
        self.assert_same(batched(table, IDS), torch.stack([gradient(table, row) for row in IDS]))
        self.assert_caught(batched, table, IDS + 1)
        self.assert_same(
            torch.func.vmap(functional.one_hot)(IDS, num_classes=5), torch.eye(5).long()[IDS]
        )

    @since(2, 4)
    def test_compile(self):
        compiled = torch.compile(self.model, backend="aot_eager", fullgraph=True, dynamic=True)
        result = compiled(IDS)
        result.backward()
        self.assert_same(result)

    @since(2, 6)
    def test_modules_built_inside_a_compiled_function(self):
        layers = nn.Sequential(nn.Flatten(0, 1), nn.Identity())

        def step(scores):
            return nn.CrossEntropyLoss()(layers[:1](scores), IDS.flatten())

        scores = torch.rand(2, 3, 5)
        self.assert_same(torch.compile(step, backend="eager", fullgraph=True)(scores), step(scores))

    @since(2, 6)
    def test_higher_order_ops(self):
        self.assert_same(torch.cond(IDS.sum() > 0, torch.sin, torch.cos, (IDS * 1.0,)), IDS.sin())

    @only_probe
    @since(2, 4)
    def test_a_compiled_model_is_checked_and_keeps_its_names(self):
        compiled = torch.compile(self.model, fullgraph=True)
        self.assertEqual(list(compiled.state_dict()), ["_orig_mod.table.weight"])
        self.assert_caught(compiled, IDS + 1)
        self.assertIn("cudawhy probe: torch.compile runs eagerly", self.printed.getvalue())

    def test_a_subclass_made_from_data(self):
        class Image(torch.Tensor):
            pass

        class Boxes(Image):
            def __new__(cls, data):
                return super().__new__(cls, data)

        self.assertEqual([type(Image([1.0])), type(Boxes([2.0]))], [Image, Boxes])

    def test_complex_tensors_and_copies(self):
        wave = torch.fft.fft(IDS.float()).conj()
        self.assert_same((wave * 2).to("cpu", torch.complex128).abs(), wave.abs().double() * 2)
        self.assertIs(IDS.to("cpu"), IDS)

    @unittest.skipUnless(RECORDING, "the probe compiles nothing")
    @since(2, 1)
    def test_the_compiler_leaves_the_recorder_alone_between_graphs(self):
        graphs = []

        def backend(graph, _):
            graphs.append(graph.code)
            return graph

        def eager(ids):
            return functional.one_hot(ids, 5)[ids % 2]

        eager = torch._dynamo.disable(eager, recursive=False)
        self.assert_same(
            torch.compile(lambda ids: eager(ids) + 1, backend=backend)(IDS), eager(IDS) + 1
        )
        self.assertEqual(len(graphs), 1, graphs)

    @since(2, 4)
    def test_export(self):
        self.assert_same(torch.export.export(self.model, (IDS,)).module()(IDS))

    @since(2, 5)
    def test_dtensor(self):
        from torch.distributed import tensor

        with tempfile.NamedTemporaryFile(delete=False) as store:
            address = f"file://{store.name}"
        torch.distributed.init_process_group("gloo", address, rank=0, world_size=1)
        self.addCleanup(torch.distributed.destroy_process_group)
        mesh = tensor.init_device_mesh("cpu", (1,))
        table = tensor.distribute_tensor(self.model.table.weight.detach(), mesh, [tensor.Shard(1)])
        ids = tensor.distribute_tensor(IDS, mesh)
        self.assert_same(functional.embedding(ids, table).full_tensor(), self.model.table(IDS))

    @only_probe
    def test_nothing_is_read_while_a_cuda_graph_is_captured(self):
        on_gpu = mock.patch.object(torch.Tensor, "is_cuda", True, create=True)
        for capturing in (True, False):
            state = mock.patch("torch.cuda.is_current_stream_capturing", return_value=capturing)
            with on_gpu, state, mock.patch("torch.aminmax", wraps=torch.aminmax) as read:
                self.model.table(IDS)
            self.assertEqual(read.called, not capturing)


@only_probe
class FindingTest(ProbeTest):
    def setUp(self):
        super().setUp()
        print_findings_again()

    def record(self):
        lines = [it for it in self.printed.getvalue().splitlines() if it.startswith("cudawhy-rec")]
        self.assertLess(max(map(len, lines)), 1024)
        return dict(it for line in lines for it in json.loads(line.partition(" ")[2]).items())

    def assert_said_once(self, text):
        self.assertEqual(self.printed.getvalue().count(text), 1)
        self.printed.truncate(0)

    def test_a_fault_in_the_probe_leaves_the_op_unchecked(self):
        with mock.patch("torch.aminmax", side_effect=KeyError):
            self.assert_same(self.model(IDS))
            self.assert_same(self.model(IDS))
        self.assert_said_once("left embedding unchecked (KeyError)")

    def test_an_earlier_kernels_error_is_not_taken_for_the_probes(self):
        error = RuntimeError("CUDA error: an illegal memory access was encountered")
        with mock.patch("torch.aminmax", side_effect=error):
            self.assertRaisesRegex(RuntimeError, "illegal memory", self.model, IDS)

    def test_a_finding_that_cannot_be_described_is_still_raised(self):
        with mock.patch("torch.Tensor.cpu", side_effect=MemoryError):
            self.assert_caught(self.model, IDS + 1)
        self.assertEqual(self.record()["bound"], 5)
        self.assert_said_once("could not describe the values (MemoryError)")

    def test_a_sharded_weight_gets_pytorchs_own_error(self):
        for rows in (0, 2):
            self.assertRaisesRegex(RuntimeError, "2-D", functional.embedding, IDS, torch.ones(rows))

    def test_what_only_a_gpu_refuses_or_allows(self):
        ops, table = cudawhy_probe.ops, torch.ones(4, 5)
        bag = table, torch.tensor([1, 2, 99]), torch.tensor([0, 2]), False, 0, False, None, True
        self.addCleanup(torch.use_deterministic_algorithms, False)
        torch.use_deterministic_algorithms(True)
        for on_gpu in (False, True):
            with mock.patch.object(torch.Tensor, "is_cuda", on_gpu, create=True):
                self.assertEqual(ops._embedding_bag("bag", *bag)[0].offsets is None, on_gpu)
                self.assertEqual(ops._select("index_add", table, 0, IDS)[0].floor, -4 * on_gpu)

    def test_few_findings_are_printed_and_either_of_pytorchs_exceptions_catches_them(self):
        for kind in (IndexError, RuntimeError) * 5:
            with self.assertRaises(kind) as caught:
                self.model(IDS + 1)
        self.assertEqual(self.printed.getvalue().count("cudawhy probe stopped"), 4)
        self.assertEqual(str(pickle.loads(pickle.dumps(caught.exception))), str(caught.exception))

    def test_the_record(self):
        table = nn.Embedding(6, 5)
        with self.assertRaises(IndexError):
            for ids in (IDS + 1, IDS * 3):
                table(ids)
        record = self.record()
        expected = {"op": "embedding", "bound": 6, "value": 12, "bad": 4, "count": 6, "passed": 1}
        expected.update(bad_lowest=6, valid_highest=3, earlier_highest=5, seen=12, distinct=5)
        self.assertEqual({key: record[key] for key in expected}, expected)
        self.assertEqual(record["at"]["code"], "table(ids)")


class MemoryTest(ProbeTest):
    def test_lines_and_marks_are_bounded(self):
        for rows in range(5, 1200):
            functional.one_hot(IDS.clone().to("cpu"), rows)
        self.assertEqual(len(cudawhy_probe.sites.known), 1024)
        for _ in range(9000):
            IDS.clone().to("cpu")
        self.assertLess(len(cudawhy_probe.marks._Marks.table), 4200)

    def test_batches_are_bounded_and_hold_no_tensor(self):
        for size, most in ((1, 256), (4000, 63)):
            data = torch.utils.data.TensorDataset(torch.zeros(300, size).long())
            for (ids,) in torch.utils.data.DataLoader(data):
                self.model.table(ids)
            self.assertIn(len(cudawhy_probe.loaders.kept), range(4, most + 1))
        batch = weakref.ref(ids)
        del ids
        self.assertIsNone(batch())


if __name__ == "__main__":
    unittest.main()
