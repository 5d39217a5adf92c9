"""Builds a data set, then hands the loop to transformers' Trainer. A callback keeps a copy of the embeddings."""

import random
import sys

import torch
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainerCallback, TrainingArguments

FIXED = "--fixed" in sys.argv
torch.set_num_threads(1)


class Reviews(torch.utils.data.Dataset):
    def __init__(self, count):
        self.examples = []
        for number in range(count):
            tokens = [random.randrange(1000) for _ in range(16)]
            self.examples.append({"input_ids": torch.tensor(tokens), "labels": number % 2})

    def __len__(self):
        return len(self.examples)

    def __getitem__(self, index):
        return self.examples[index]


class Drift(TrainerCallback):
    def __init__(self):
        self.embeddings = []

    def on_step_end(self, args, state, control, model, **others):
        if FIXED:
            self.embeddings.clear()
        self.embeddings.append(model.get_input_embeddings().weight.detach().clone())


def main():
    data = Reviews(20_000)
    config = BertConfig(
        vocab_size=1000, hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32
    )
    arguments = TrainingArguments("out", max_steps=250, logging_steps=25, save_strategy="no", report_to=[])
    Trainer(BertForSequenceClassification(config), arguments, train_dataset=data, callbacks=[Drift()]).train()


main()
