# Drug concentration after one dose, with a clearance and a volume for each subject.
data conc, time, subject
mu[1:2] ~ Normal(Vector(-2, 0), 1)
omega[1:2] ~ HalfNormal(0.5)
uptake ~ LogNormal(0.5, sd=0.3)
sigma ~ HalfNormal(0.5)
rate[1:Max(subject)] ~ LogNormal(mu[1], sd=omega[1])
volume[1:Max(subject)] ~ LogNormal(mu[2], sd=omega[2])
for i in 1:Length(conc) {
  expected = 10 / volume[subject[i]] * Exp(-rate[subject[i]]*time[i]) * (1 - Exp(-uptake*time[i]))
  conc[i] ~ LogNormal(Log(expected), sd=sigma)
}
