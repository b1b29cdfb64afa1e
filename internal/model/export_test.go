package model

// These let tests write files whose checksums are right and whose contents are not.
var Seal, WriteHeader = seal, writeHeader

const HeaderSize = headerSize
