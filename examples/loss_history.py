"""Loads a data set, then trains on it. Each loss that is logged keeps its step's graph. `--fixed` logs numbers."""

import sys

import torch

FIXED = "--fixed" in sys.argv


def load_batches():
    batches = []
    for _ in range(100):
        batches.append(torch.randn(64, 256))
    return batches


def train(model, batches):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    validation_losses = []
    for epoch in range(8):
        for batch in batches[:80]:
            optimizer.zero_grad()
            (model(batch) - batch).pow(2).mean().backward()
            optimizer.step()
        for batch in batches[80:]:
            loss = (model(batch) - batch).pow(2).mean()
            validation_losses.append(loss.item() if FIXED else loss)
        print(f"epoch {epoch}: {len(validation_losses)} losses logged")


train(torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 256)), load_batches())
