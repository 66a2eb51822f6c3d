# Daily cases from an epidemic among 10,000 people, in steps of one day.
data cases
contact ~ LogNormal(Log(0.3), sd=0.3)
recovery ~ Beta(15, 85)
seeded ~ LogNormal(Log(10), sd=0.5)
phi ~ Exponential(0.1)
S[1] = 10000
I[1] = seeded
for t in 1:Length(cases) {
  infected[t] = S[t] * -Expm1(-contact * I[t] / 10000)
  S[t+1] = S[t] - infected[t]
  I[t+1] = (1 - recovery)*I[t] + infected[t]
}
cases ~ NegBinomial(infected, phi)
