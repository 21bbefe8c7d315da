# The crossed model in R: Rscript mixed_peer.R lme4|lmerTest|MCMCglmm JUDGMENTS.csv [DRAWS.csv]
# Prints the seconds of the fit alone, then the variances of listeners, speakers and residuals.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
suppressMessages(library(peer, character.only = TRUE))

judgments <- read.csv(arguments[2], stringsAsFactors = TRUE)
judgments$abs_error <- abs(judgments$estimate - judgments$speaker_age)
judgments$speaker_decade <- relevel(factor(floor(judgments$speaker_age / 10)), "2")
judgments$listener_decade <- relevel(factor(floor(judgments$listener_age / 10)), "2")
fixed <- abs_error ~ speaker_sex + speaker_decade + listener_sex + listener_decade
crossed <- update(fixed, . ~ . + (1 | listener) + (1 | speaker))

seconds <- system.time(
  if (peer == "MCMCglmm") {
    # Unthinned, which gives MCMCglmm its best rate.
    set.seed(1)
    fit <- MCMCglmm(fixed, ~ listener + speaker, data = judgments, verbose = FALSE,
                    nitt = 10200, burnin = 200, thin = 1)
  } else if (peer == "lmerTest") {
    fit <- lmer(crossed, judgments)
    tests <- list(coef(summary(fit)), anova(fit))
  } else {
    fit <- lmer(crossed, judgments, control = lmerControl(calc.derivs = FALSE))
  }
)[["elapsed"]]

if (peer == "MCMCglmm") {
  write.csv(cbind(fit$Sol, fit$VCV), arguments[3], row.names = FALSE)
  variances <- colMeans(fit$VCV)
} else {
  variances <- c(VarCorr(fit)$listener[1], VarCorr(fit)$speaker[1], sigma(fit)^2)
}
cat(sprintf("%.12g", c(seconds, variances)), "\n")
