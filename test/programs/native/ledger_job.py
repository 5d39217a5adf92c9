"""Leaks in four ways through leaky.cpp. The pauses leave the helper its turns on a busy machine."""

import time

import leaky

for step in range(400):
    leaky.post(200)  # block
    for _ in range(20):
        leaky.count(10)  # object
    leaky.map()  # mapping
    if step % 4 == 0:
        leaky.delegate()
    time.sleep(0.003)
