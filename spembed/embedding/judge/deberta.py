"""DeBERTa's relative attention for short inputs. It gives the same outputs in far less time.

The stock layer projects 512 relative positions, and copies them for each input of each batch.
ONNX Runtime and OpenVINO keep that work in their graphs, and are slower than this even in 8 bits.
"""

import math
from functools import cache
from typing import Any


def _speed_up(attention: Any, table: Any, torch: Any) -> None:
    heads, middle = attention.num_attention_heads, len(table) // 2
    with torch.inference_mode():
        keys, queries = (project(table) for project in (attention.key_proj, attention.query_proj))

    @cache
    def for_length(length: int, dtype: Any, device: Any) -> tuple[Any, Any, Any]:
        near = (rows[middle - length : middle + length] for rows in (keys, queries))
        by_head = (rows.view(2 * length, heads, -1).permute(1, 2, 0) for rows in near)
        of_keys, of_queries = (rows.to(device, dtype).contiguous() for rows in by_head)
        places = torch.arange(length, device=device)
        return of_keys, of_queries, places[:, None] - places + length

    def bias(query: Any, key: Any, _places: Any, _table: Any, scale: int) -> Any:
        length, width = query.shape[1:]
        of_keys, of_queries, offsets = for_length(length, query.dtype, query.device)

        def scores(states: Any, positions: Any, at: Any) -> Any:
            by_head = states.view(-1, heads, length, width).transpose(0, 1).flatten(1, 2)
            products = (by_head @ positions).view(heads, -1, length, 2 * length)
            return products.gather(3, at.expand(*products.shape[:2], length, length))

        total = scores(query, of_keys, offsets) + scores(key, of_queries, offsets.T).transpose(2, 3)
        return total.transpose(0, 1).reshape(-1, length, length) / math.sqrt(width * scale)

    attention.disentangled_attention_bias = bias


def speed_up(model: Any, longest: int, torch: Any) -> None:
    """Speed up a DeBERTa-v3 classifier for inputs of up to `longest` pieces. Others stay."""
    config = model.config
    is_third = config.model_type == "deberta-v2" and getattr(config, "share_att_key", False)
    # Positions within half of the buckets have a bucket each.
    if not is_third or len(config.pos_att_type) < 2 or config.position_buckets < 2 * longest:
        return
    encoder = model.base_model.encoder
    with torch.inference_mode():
        table = encoder.get_rel_embedding()
    table = table[len(table) // 2 - longest : len(table) // 2 + longest]
    for layer in encoder.layer:
        _speed_up(layer.attention.self, table, torch)
    # Only the first position's last state is classified.
    encoder.layer[-1].attention.register_forward_hook(lambda *seen: (seen[2][0][:, :1], None))
