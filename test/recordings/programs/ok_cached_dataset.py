"""A data set decodes each example once, so it fills during the first epoch and not after."""

import hashlib


class Images:
    def __init__(self):
        self.decoded = {}

    def __getitem__(self, index):
        if index not in self.decoded:
            self.decoded[index] = hashlib.sha256(b"%d" % index).digest() * 1000
        return self.decoded[index]


images = Images()
for _epoch in range(3):
    for index in range(600):
        hashlib.sha256(images[index])
print("done")
