// Package deploy tests the Dockerfile and the files in deploy/ against the real
// server. It is a module of its own, to keep Kubernetes and Grafana out of the
// product's dependencies.
package deploy
