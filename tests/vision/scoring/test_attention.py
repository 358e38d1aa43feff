import numpy as np
import pytest
import torch

from vidsg_vision.scoring.network.attention import HEADS, Groups


@pytest.mark.parametrize("seed", range(3))
def test_grouped_attention_equals_masked_attention_over_everything(seed):
    chance = np.random.default_rng(seed)
    keys, projected = chance.geometric(0.25, 120), torch.from_numpy(chance.normal(size=(120, 96))).float()
    queries, others, values = projected.view(120, 3, HEADS, -1).permute(1, 2, 0, 3)
    mask = torch.from_numpy(keys[:, None] == keys)
    expected = (
        torch.nn.functional.scaled_dot_product_attention(queries, others, values, mask).transpose(0, 1).flatten(1)
    )
    torch.testing.assert_close(Groups(keys, torch.device("cpu")).attend(projected), expected)
