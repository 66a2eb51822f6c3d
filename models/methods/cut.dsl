# A few careful measurements of a level, and many readings of an instrument whose bias is larger than its prior
# allows. Ordinary Bayes lets the readings drag the level; the cut does not.
#   mcmc-run models/methods/cut.dsl --data models/methods/cut.json --influence 0
data careful, reading
level ~ Normal(0, 10^2)
careful ~ Normal(level, 1)

suspect {
    bias ~ Normal(0, 0.2^2)
    reading ~ Normal(level + bias, 1)
}
