package main

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

func serviceDashboard() *dashboard.DashboardBuilder {
	const (
		job = `job="$job"`
		// Health checks and reflection are not the service's work.
		api    = job + `, grpc_service!~"grpc.*"`
		calls  = `grpc_server_handled_total{` + api + `}`
		failed = `grpc_server_handled_total{` + api + `, grpc_code!="OK"}`
	)
	metric := func(name string) string { return name + "{" + job + "}" }

	return newDashboard("svmtree-service", "svmtree service").
		WithVariable(labelVariable("job", "svmtree_build_info", dashboard.VariableSortAlphabeticalAsc)).
		WithPanel(figure("Servers up", "none", "sum("+metric("up")+")")).
		WithPanel(figure("Store reachable", "bool_yes_no", "min("+metric("svmtree_store_up")+")")).
		WithPanel(figure("Calls", "reqps", rate(calls, ""))).
		WithPanel(figure("Rows", "rowsps", rate(metric("svmtree_rows_total"), ""))).
		WithPanel(figure("Loaded models", "none", "max("+metric("svmtree_models_loaded")+")")).
		WithPanel(figure("Unfinished jobs", "none", "sum(max by (state) ("+metric("svmtree_jobs")+"))")).
		WithRow(dashboard.NewRowBuilder("Calls")).
		WithPanel(chart("Calls by method", "reqps", line{"{{grpc_method}}", rate(calls, "grpc_method") + " > 0"})).
		WithPanel(chart("Errors by code", "reqps",
			line{"all", rate(failed, "") + " or vector(0)"},
			line{"{{grpc_code}}", rate(failed, "grpc_code") + " > 0"})).
		WithPanel(chart("Latency by method", "s", quantiles("grpc_server_handling_seconds_bucket{"+api+"}", "grpc_method")...).
			Description("A stream, or a Train call that waits for its job, counts for as long as it is open.")).
		WithPanel(chart("Rows by model", "rowsps", line{"{{model}}@{{version}}", rate(metric("svmtree_rows_total"), "model, version")})).
		WithPanel(chart("In flight", "short", line{"{{kind}}s", "sum by (kind) (" + metric("svmtree_calls_in_flight") + ")"})).
		WithPanel(chart("Shed under overload", "reqps", line{"{{limit}}", rate(metric("svmtree_shed_total"), "limit")})).
		WithRow(dashboard.NewRowBuilder("Jobs and models")).
		WithPanel(chart("Jobs", "short", line{"{{state}}", "max by (state) (" + metric("svmtree_jobs") + ")"})).
		WithPanel(chart("Jobs ended in the last hour", "short",
			line{"{{state}}", "round(sum by (state) (increase(" + metric("svmtree_jobs_finished_total") + "[1h])))"})).
		WithPanel(chart("Loaded models", "short", line{"{{instance}}", metric("svmtree_models_loaded")})).
		WithRow(dashboard.NewRowBuilder("Resources")).
		WithPanel(chart("Memory", "bytes",
			line{"resident {{instance}}", metric("process_resident_memory_bytes")},
			line{"heap {{instance}}", metric("go_memstats_heap_inuse_bytes")})).
		WithPanel(chart("Memory by model", "bytes",
			line{"{{model}}@{{version}}", "max by (model, version) (" + metric("svmtree_model_memory_bytes") + ")"})).
		WithPanel(chart("Store size", "bytes", line{"store", "max(" + metric("svmtree_store_size_bytes") + ")"})).
		WithPanel(chart("Cores in use", "short", line{"{{instance}}", rate(metric("process_cpu_seconds_total"), "instance")}))
}
