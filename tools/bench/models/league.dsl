# Goals in a league: each match sets one team's attack against the other's defence.
data home, away, home_goals, away_goals
base ~ Normal(0, 1)
advantage ~ Normal(0, 1)
s[1:2] ~ HalfNormal(1)
attack[1:Max(home)] ~ Normal(0, sd=s[1])
defence[1:Max(home)] ~ Normal(0, sd=s[2])
home_goals ~ Poisson(Exp(base + advantage + attack[home] - defence[away]))
away_goals ~ Poisson(Exp(base + attack[away] - defence[home]))
