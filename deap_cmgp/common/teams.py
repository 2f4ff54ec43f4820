from deap_cmgp.cmgp.archives import Execute
from deap_cmgp.cmgp.team import Legend, labels_of, softmax
