# The image of the operator and of its notebooks, which needs bash.
image: ""
# Whether a notebook whose pod has gone gets another.
replaceLostPods: true
