package dataset

// Schema turns raw rows into scaled ones.
type Schema struct{}
