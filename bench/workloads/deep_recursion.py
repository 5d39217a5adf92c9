"""A recursive search, which enters one loop again at every level."""


def longest_chain(links, start):
    longest = 0
    for following in links.get(start, ()):
        longest = max(longest, longest_chain(links, following))
    return longest + 1


links = {number: (number + 1,) for number in range(250)}
for _ in range(30_000):
    longest_chain(links, 0)
