"""The paper's ten classifiers."""

from sequela.fitting.c50 import C50
from sequela.fitting.cart import CART
from sequela.fitting.ctree import CTree
from sequela.fitting.evtree import EVTree
from sequela.fitting.learner import Learner
from sequela.fitting.lmt import LMT
from sequela.fitting.mars import MARS
from sequela.fitting.network import NeuralNetwork
from sequela.fitting.plain_logistic import PlainLogistic
from sequela.fitting.svm import RadialSVM
from sequela.fitting.trees.forests import VotingForest


def ten_classifiers() -> list[Learner]:
    return [
        PlainLogistic(),
        MARS(),
        CART(),
        CTree(),
        C50(),
        EVTree(),
        LMT(),
        VotingForest(),
        NeuralNetwork(),
        RadialSVM(),
    ]
