"""The training recipe's parts that need no data."""

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image
from transformers import Dinov2Config, Dinov2Model

from quantize.anatomy import MASK_SIDE, AnatomyNetwork
from quantize.cases import Case, convert_nih, read_folder
from quantize.encoder import Encoder, resample
from quantize.export import write_bundle
from quantize.heads import ShippedAnatomy, Strangeness, heart_ratio
from quantize.loop import Schedule, train
from quantize.steady import MEMORY_KEPT, Steadier
from quantize.targets import INDEX, TASKS, targets

WHOLE = torch.tensor([[0.0, 0.0, 1.0, 1.0]])


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("backbone")
    config = Dinov2Config(
        hidden_size=32, num_hidden_layers=4, num_attention_heads=2, image_size=56, initializer_range=0.1
    )
    Dinov2Model(config).save_pretrained(folder)
    return str(folder)


def test_a_crop_at_its_own_size_is_the_same_pixels():
    canvas = torch.rand(1, 32, 32)
    crop = resample(canvas, torch.tensor([[0.25, 0.5, 0.5, 0.5]]), 16)
    assert torch.allclose(crop, canvas[:, 16:, 8:24], atol=1e-5)


def test_the_encoder_computes_what_the_backbone_does(backbone):
    encoder = Encoder(backbone, 3, 4)
    encoder.fast = False
    image = torch.randn(1, 56, 56)
    image = (image - image.mean()) / image.std() * 1.1
    reference = Dinov2Model.from_pretrained(backbone)(image[:, None].expand(1, 3, 56, 56), output_hidden_states=True)
    assert torch.allclose(encoder(image, WHOLE), reference.hidden_states[3], atol=0.01)


def test_skipped_corners_copy_their_neighbours_and_leave_the_rest_in_place(backbone):
    image = torch.rand(1, 56, 56)
    whole, cut = (Encoder(backbone, 0, 4, corners=corners)(image, WHOLE)[0] for corners in (True, False))
    assert torch.equal(cut, whole[[0, 2, 2, 3, 3, *range(5, 17)]])


def test_a_film_is_held_to_the_mean_of_its_earlier_scores():
    steadier = Steadier(torch.nn.Identity(), 3)

    def pull(cases, probability):
        logits = torch.full((len(cases), len(TASKS)), probability).logit().requires_grad_()
        steadier.memory_loss(cases, logits).backward()
        return logits.grad[:, 0].tolist()

    assert pull([1, None], 0.2) == [0, 0]
    seen, unseen, painted = pull([1, 2, None], 0.8)
    assert seen > 0 == unseen == painted
    assert pull([1], (0.2 * MEMORY_KEPT + 0.8) / (MEMORY_KEPT + 1)) == [pytest.approx(0, abs=1e-6)]


def test_the_int8_file_agrees_with_the_float_network(backbone, tmp_path):
    tokens = torch.randn(200, 32)
    network = ShippedAnatomy(AnatomyNetwork(backbone), Strangeness(tokens, tokens, 1.0)).eval()
    network.network.encoder.fast = False
    canvases = torch.rand(4, 320, 320)
    write_bundle(tmp_path, "test", {"anatomy": (network, (canvases,))}, int8=True)
    masks = onnxruntime.InferenceSession(tmp_path / "anatomy.onnx").run(["masks"], {"canvas": canvases[:1].numpy()})[0]
    expected = network(canvases[:1])[0].detach().numpy()
    assert 0 < np.linalg.norm(masks - expected) / np.linalg.norm(expected) < 0.03


def test_the_heart_ratio_spans_both_lungs():
    masks = torch.full((1, 5, MASK_SIDE, MASK_SIDE), -9.0)
    for organ, (left, right) in enumerate([(4, 38), (50, 84), (30, 70)]):
        masks[0, organ, 20:70, left:right] = 9
    assert heart_ratio(masks).item() == pytest.approx(0.5, abs=0.01)


def test_a_resumed_run_equals_an_unbroken_one(backbone, tmp_path):
    def run(folder, stop_at=None):
        folder.mkdir(exist_ok=True)
        torch.manual_seed(0)
        network = torch.nn.ModuleList([Encoder(backbone, 1, 2), torch.nn.Linear(32, 1)])
        calls = iter(range(stop_at or 60))

        def losses(rng):
            next(calls)
            return {"loss": (network[1](network[0](torch.rand(1, 28, 28), WHOLE)) - rng.random()).square().mean()}

        train(network, network[0], losses, Schedule(60, 1e-3, 0.8, 1e-3, 0), folder / "run.pt", str)
        return network[1].weight

    with pytest.raises(StopIteration):
        run(tmp_path / "broken", stop_at=55)
    assert torch.equal(run(tmp_path / "broken", stop_at=10), run(tmp_path / "whole"))


def test_an_expert_outranks_a_mined_label(tmp_path):
    case = Case(tmp_path, "train", "PA", 320, {"pneumothorax": False, "mass": False}, {"pneumothorax": True})
    target, weight = targets(case)
    assert target[INDEX["pneumothorax"]] == 1
    assert weight[INDEX["pneumothorax"]] > weight[INDEX["mass"]] > weight[INDEX["edema"]] == 0


def test_nihs_download_becomes_a_labelled_folder(tmp_path):
    (tmp_path / "images_001/images").mkdir(parents=True)
    Image.new("L", (8, 8)).save(tmp_path / "images_001/images/a.png")
    (tmp_path / "test_list.txt").write_text("a.png\n")
    (tmp_path / "Data_Entry_2017.csv").write_text(
        "Image Index,Finding Labels,Follow-up #,Patient ID,Patient Age,Patient Gender,View Position\n"
        "a.png,Effusion|Pleural_Thickening,0,7,50,F,AP\nmissing.png,No Finding,0,8,40,M,PA\n"
    )
    (tmp_path / "BBox_List_2017.csv").write_text(
        "Image Index,Finding Label,Bbox [x,y,w,h],,,\na.png,Effusion,256,512,128,64,,,\n"
    )
    convert_nih(tmp_path, tmp_path / "out")
    (case,) = read_folder(tmp_path / "out")
    assert (case.split, case.view, case.image.exists()) == ("test", "AP", True)
    assert {name for name, present in case.mined.items() if present} == {"pleural_effusion", "pleural_thickening"}
    assert (case.boxes[0].finding, case.boxes[0].xywh) == ("pleural_effusion", (0.25, 0.5, 0.125, 0.0625))
