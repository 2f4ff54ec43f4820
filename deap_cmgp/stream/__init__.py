"""Classifying a stream: detectors, label queries, the training set and the loop."""

from deap_cmgp.stream.active.examples import NearestExamples, mergeUpToCapacity, weighByLabels
from deap_cmgp.stream.active.novelty import (
    NOVEL,
    noveltyByDistance,
    stretchByCreep,
    temperByNovelty,
)
from deap_cmgp.stream.active.queries import queryActive
from deap_cmgp.stream.active.retraining import retrainIfBehind
from deap_cmgp.stream.active.surges import detectSurge
from deap_cmgp.stream.alarms import Alarm, Move
from deap_cmgp.stream.algorithm import Step, assess, eaStream, iterStream
from deap_cmgp.stream.history import UNLABELLED, History, Window
from deap_cmgp.stream.labels import Lesson, Wanted, learn, queryAll, queryWindow, teach
from deap_cmgp.stream.learner import Learner, classifyByVote, detectNothing, retrainAlways
from deap_cmgp.stream.memory import NO_ROW, Examples
from deap_cmgp.stream.settings import ActiveSettings, Needs
from deap_cmgp.stream.state import StreamState
from deap_cmgp.stream.thesis.ageing import mergeByAge
from deap_cmgp.stream.thesis.archive import ArchivingLearner
from deap_cmgp.stream.thesis.behaviour import detectBehaviour
from deap_cmgp.stream.thesis.entropy import detectEntropy, window_entropy
from deap_cmgp.stream.thesis.patterns import detectPattern
from deap_cmgp.stream.thesis.ttest import t_test

__all__ = [
    "NOVEL",
    "NO_ROW",
    "UNLABELLED",
    "ActiveSettings",
    "Alarm",
    "ArchivingLearner",
    "Examples",
    "History",
    "Learner",
    "Lesson",
    "Move",
    "NearestExamples",
    "Needs",
    "Step",
    "StreamState",
    "Wanted",
    "Window",
    "assess",
    "classifyByVote",
    "detectBehaviour",
    "detectEntropy",
    "detectNothing",
    "detectPattern",
    "detectSurge",
    "eaStream",
    "iterStream",
    "learn",
    "mergeByAge",
    "mergeUpToCapacity",
    "noveltyByDistance",
    "queryActive",
    "queryAll",
    "queryWindow",
    "retrainAlways",
    "retrainIfBehind",
    "stretchByCreep",
    "t_test",
    "teach",
    "temperByNovelty",
    "weighByLabels",
    "window_entropy",
]
