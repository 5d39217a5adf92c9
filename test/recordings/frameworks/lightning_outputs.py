"""A LightningModule that keeps each step's predictions for a metric, and never clears them."""

import sys

import lightning
import torch

FIXED = "--fixed" in sys.argv
torch.set_num_threads(1)


class Regressor(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.ReLU(), torch.nn.Linear(64, 256))
        self.outputs = []

    def training_step(self, batch, index):
        predicted = self.layers(batch[0])
        loss = torch.nn.functional.mse_loss(predicted, batch[1])
        self.outputs.append(predicted.detach().clone())
        self.log("loss", loss)
        return loss

    def on_train_epoch_end(self):
        self.log("spread", torch.cat(self.outputs).std())
        if FIXED:
            self.outputs.clear()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


data = torch.utils.data.TensorDataset(torch.randn(3840, 32), torch.randn(3840, 256))
trainer = lightning.Trainer(max_epochs=10, logger=False, enable_checkpointing=False)
trainer.fit(Regressor(), torch.utils.data.DataLoader(data, batch_size=64, shuffle=True))
