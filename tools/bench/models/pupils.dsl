# Exam scores of pupils in schools. Each school has three correlated effects, and the spread changes with intake.
data y, X, intake, band, school
beta[1:Cols(X)] ~ Normal(0, 1)
gamma[1:3] ~ Normal(0, 1)
spread[1:2] ~ Normal(0, 1)
s[1:3] ~ HalfNormal(1)
L ~ LKJCholesky(3, 2)
for j in 1:Max(school) {
  a[j] ~ MultiNormal(gamma, chol=Diag(s) @ L)
}
y ~ Normal(a[school, 1] + a[school, 2]*intake + a[school, 3]*band + X @ beta, sd=Exp(spread[1] + spread[2]*intake))
