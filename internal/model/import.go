package model

import "github.com/svmtree/svmtree/internal/dataset"

// Import reads a model file that a user brings.
func Import(file, _ []byte, _ dataset.Limits) (*Model, error) { return Unmarshal(file) }
