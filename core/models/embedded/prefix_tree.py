"""Many token sequences in one key-value cache, with every shared prefix held once.

An ordinary batch copies the history for each sample and each comparison. Here all sequences are
branches of one tree, laid out as a single row of slots, and an attention mask lets each token see
only its ancestors. Memory and work then grow with the number of distinct tokens.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
from transformers import Cache, DynamicLayer, PreTrainedModel

ROOT = -1
TOKENS_PER_PASS = 256


class Node(NamedTuple):
    parent: int
    token: int
    position: int


class PrefixTree:
    def __init__(self, network: PreTrainedModel) -> None:
        self._network = network
        self._layers = [_SlotLayer() for _ in range(network.config.num_hidden_layers)]
        self._cache = Cache(layers=[*self._layers])
        self._nodes: list[Node] = []
        self._children: dict[tuple[int, int], int] = {}
        self._computed = 0

    def __len__(self) -> int:
        return len(self._nodes)

    def add(self, tokens: Sequence[int], parent: int = ROOT) -> int:
        """Hang `tokens` under `parent`, and return the slot of the last."""
        for index, token in enumerate(tokens, 1):
            slot = self._children.get((parent, token))
            # Logits are not cached, so a last token is computed again.
            if slot is None or (index == len(tokens) and slot < self._computed):
                position = 0 if parent == ROOT else self._nodes[parent].position + 1
                slot = self._append(Node(parent, token, position))
            parent = slot
        return parent

    def logits(self, leaves: Sequence[int]) -> torch.Tensor:
        """Compute all that was added; return one row of next-token logits for each leaf."""
        found: dict[int, torch.Tensor] = {}
        while self._computed < len(self._nodes):
            slots = range(self._computed, min(self._computed + TOKENS_PER_PASS, len(self._nodes)))
            wanted = sorted({leaf for leaf in leaves if leaf in slots}) or [slots[-1]]
            found.update(zip(wanted, self._forward(slots, wanted), strict=True))
            self._computed = slots.stop
        return torch.stack([found[leaf] for leaf in leaves])

    def keep_only(self, prompts: Iterable[Sequence[int]]) -> None:
        """Forget every token that is not part of a computed prefix of one of `prompts`."""
        kept: set[int] = set()
        for prompt in prompts:
            slot = ROOT
            for token in prompt[:-1]:
                slot = self._children.get((slot, token), self._computed)
                if slot >= self._computed:
                    break
                kept.add(slot)
        slots, nodes = sorted(kept), self._nodes
        self._nodes, self._children = [], {}
        moved = {ROOT: ROOT}
        for slot in slots:
            moved[slot] = self._append(nodes[slot]._replace(parent=moved[nodes[slot].parent]))
        for layer in self._layers:
            layer.keep(slots)
        self._computed = len(slots)

    def _append(self, node: Node) -> int:
        self._children[node.parent, node.token] = len(self._nodes)
        self._nodes.append(node)
        return len(self._nodes) - 1

    def _forward(self, slots: range, wanted: list[int]) -> torch.Tensor:
        nodes, device = self._nodes[slots.start : slots.stop], self._network.device
        output = self._network(
            input_ids=torch.tensor([[node.token for node in nodes]], device=device),
            position_ids=torch.tensor([[node.position for node in nodes]], device=device),
            attention_mask=self._ancestors(slots)[None, None].to(device),
            cache=self._cache,
            logits_to_keep=torch.tensor(wanted, device=device) - slots.start,
        )
        logits: torch.Tensor = output.logits[0].float().cpu()
        return logits

    def _ancestors(self, slots: range) -> torch.Tensor:
        mask = torch.zeros(len(slots), slots.stop, dtype=torch.bool)
        for row, slot in enumerate(slots):
            path, parent = [slot], self._nodes[slot].parent
            if parent in slots:
                mask[row] = mask[parent - slots.start]
            else:
                while parent != ROOT:
                    path.append(parent)
                    parent = self._nodes[parent].parent
            mask[row, path] = True
        return mask


class _SlotLayer(DynamicLayer):
    """One layer's keys and values. It grows in place; the stock layer copies itself each token."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._slots = torch.empty(2, 0, 0, 0)  # keys and values, heads, slots, head size
        self._used = 0

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        _, heads, added, size = key_states.shape
        start, self._used = self._used, self._used + added
        if self._used > self._slots.shape[2]:
            old, self._slots = self._slots, key_states.new_empty(2, heads, self._used + 512, size)
            if start:
                self._slots[:, :, :start] = old[:, :, :start]
        self._slots[:, :, start : self._used] = torch.cat([key_states, value_states])
        return self._slots[:1, :, : self._used], self._slots[1:, :, : self._used]

    def get_seq_length(self) -> int:
        return self._used

    def keep(self, slots: list[int]) -> None:
        settled = next((new for new, old in enumerate(slots) if new != old), len(slots))
        self._used = len(slots)
        self._slots[:, :, settled : self._used] = self._slots[:, :, slots[settled:]]
