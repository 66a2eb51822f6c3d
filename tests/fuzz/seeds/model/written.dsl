v~Normal(0,9) + x1~Normal(0,Exp(v)) + x2~Normal(1,Exp(v)) + x3~Normal(2,Exp(v)) + x4~Normal(3,Exp(v))
  + x5~Normal(4,Exp(v)) + x6~Normal(5,Exp(v)) + x7~Normal(6,Exp(v))
#####
