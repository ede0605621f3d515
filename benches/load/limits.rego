# Only rollout-guard's limit checks, as an admission webhook: no args, conditions, queries or other objects.
package system

main := {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}

response := {"uid": input.request.uid, "allowed": true} if count(denials) == 0

else := {
	"uid": input.request.uid,
	"allowed": false,
	"status": {"code": 403, "reason": "Forbidden", "message": concat("\n", denials)},
}

denials contains sprintf("spec.metrics[%d] [%s]", [index, rule]) if {
	endswith(input.request.kind.kind, "AnalysisTemplate")
	some index, metric in input.request.object.spec.metrics
	rule := broken_rule({
		"count": object.get(metric, "count", 0),
		"has_interval": object.get(metric, "interval", "") != "",
		"failures": object.get(metric, "failureLimit", 0),
		"inconclusive": object.get(metric, "inconclusiveLimit", 0),
		"successes": object.get(metric, "consecutiveSuccessLimit", 0),
	})
}

# Undefined for an endless metric.
taken(limits) := limits.count if limits.count > 0

else := 1 if not limits.has_interval

broken_rule(limits) := "invalid-metric" if {
	limits.count > 1
	not limits.has_interval
} else := "invalid-metric" if {
	limits.count > 0
	limits.count < max([limits.failures + limits.successes, limits.inconclusive])
} else := "cannot-fail" if {
	limits.successes == 0
	limits.failures >= taken(limits)
} else := "passes-without-success" if {
	limits.successes == 0
	limits.inconclusive >= taken(limits)
} else := "cannot-pass" if {
	limits.successes > taken(limits)
}
