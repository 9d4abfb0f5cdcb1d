#!/usr/bin/env python3
"""Write tests/data/sam-logits.json: what Hugging Face's own SAM 2.1 makes of a painted picture.

Needs PyTorch and transformers, and the model's folder with its config.json.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import torch
from transformers import Sam2Model

SIDE = 1024
# Every so many logits are kept: a prime, so that they fall all over a mask.
STRIDE = 1637
BOX = [160, 240, 800, 880]
POINTS = [([700, 330], False), ([480, 560], True)]


def picture() -> torch.Tensor:
    """As `picture` in src/segment/sam/network/tests.rs, normalised."""
    y, x = torch.meshgrid(torch.arange(SIDE), torch.arange(SIDE), indexing="ij")
    pixels = torch.stack([x // 4, y // 4, x * y // 64 % 256], dim=-1)
    pixels[(x - 480) ** 2 + (y - 560) ** 2 < 300**2] = torch.tensor([230, 140, 30])
    pixels[((x - 700).abs() < 150) & ((y - 330).abs() < 90)] = torch.tensor([20, 60, 200])
    normalised = (pixels / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    return normalised.permute(2, 0, 1)[None]


def answer(model: Sam2Model, encoding: Any, box: list[int] | None, points: list[tuple[list[int], bool]]) -> Any:
    prompt = {}
    if box:
        prompt["input_boxes"] = torch.tensor([[box]]).float()
    if points:
        prompt["input_points"] = torch.tensor([[[place for place, _ in points]]]).float()
        prompt["input_labels"] = torch.tensor([[[int(is_on) for _, is_on in points]]])
    outputs = [model(image_embeddings=encoding, multimask_output=several, **prompt) for several in (False, True)]
    masks = [mask.flatten()[::STRIDE].tolist() for output in outputs for mask in output.pred_masks[0, 0]]
    return {
        "bounds": box and [edge / SIDE for edge in box],
        "points": [([at / SIDE for at in place], is_on) for place, is_on in points],
        "confidences": [round(score, 4) for output in outputs for score in output.iou_scores.flatten().tolist()],
        "logits": [[round(logit, 3) for logit in mask] for mask in masks],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    torch.set_grad_enabled(False)
    model = Sam2Model.from_pretrained(parser.parse_args().folder).eval()
    # Otherwise the first answer may be swapped for one of the other three.
    model.mask_decoder.dynamic_multimask_via_stability = False
    encoding = model.get_image_embeddings(picture())
    answers = [answer(model, encoding, BOX, []), answer(model, encoding, None, POINTS)]
    answers.append(answer(model, encoding, BOX, POINTS))
    (Path(__file__).parent.parent / "tests/data/sam-logits.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    main()
