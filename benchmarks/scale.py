"""The batch benchmark at one size and at ten times that."""

from benchmarks.batch import play
from benchmarks.rig import model


def main(arguments):
    with model():
        for factor in (1, 10):
            play((arguments.size or 300) * factor)
