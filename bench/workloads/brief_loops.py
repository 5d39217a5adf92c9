"""Millions of calls of small functions, each with a loop of a few turns."""


def count_vowels(word):
    count = 0
    for letter in word:
        count += letter in "aeiou"
    return count


def score(sentence):
    total = 0
    for word in sentence:
        total += count_vowels(word)
    return total


SENTENCE = ("memory", "that", "is", "never", "given", "back")
print(sum(map(score, [SENTENCE] * 800_000)))
