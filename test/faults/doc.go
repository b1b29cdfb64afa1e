// Package faults owns the tests that kill, pause, starve and restart real server
// processes and databases. A plain go test runs a short form of each;
// SVMTREE_FAULTS=long runs them at full length and also holds them to the
// documented times, and SVMTREE_SOAK sets the length of the soak.
package faults
