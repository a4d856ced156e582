import numpy as np


def share(verdicts, state):
    return np.mean([verdict.state == state for verdict in verdicts])
