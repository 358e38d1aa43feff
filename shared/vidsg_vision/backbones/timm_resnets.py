"""Loading DETR's family without timm, which needs a torchvision built for the very same torch.

Their published checkpoints hold a ResNet under timm's names. transformers has the same network under its own.
"""

from typing import Any

DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


def without_timm(config: Any) -> dict[str, Any]:
    """Options for `from_pretrained`. Any other backbone, a dilated ResNet included, is left to timm."""
    from transformers import ResNetConfig

    backbone = getattr(config, "backbone_config", None)
    name = getattr(backbone, "backbone", None)
    if backbone is None or name not in DEPTHS or getattr(backbone, "output_stride", None) not in (None, 32):
        return {"config": config}
    config.backbone_config = ResNetConfig(depths=DEPTHS[name], out_indices=list(backbone.out_indices))
    renamed = {
        r"\.model\.conv1\.": ".model.embedder.embedder.convolution.",
        r"\.model\.bn1\.": ".model.embedder.embedder.normalization.",
    }
    parts = {f"conv{index + 1}": f"layer.{index}.convolution" for index in range(3)}
    parts |= {f"bn{index + 1}": f"layer.{index}.normalization" for index in range(3)}
    parts |= {r"downsample\.0": "shortcut.convolution", r"downsample\.1": "shortcut.normalization"}
    for stage in range(4):
        for theirs, ours in parts.items():
            pattern = rf"\.model\.layer{stage + 1}\.(\d+)\.{theirs}\."
            renamed[pattern] = rf".model.encoder.stages.{stage}.layers.\1.{ours}."
    return {"config": config, "key_mapping": renamed}
