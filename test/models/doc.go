// Package models checks our clients and simulators against the vendors' own OpenAPI models, and has the clients read real replies.
// It is the one check that a client and its simulator do not share a misreading.
//
// The models are not ours to publish, so the tests need the build tag "models" and a folder that holds them: make test-models MODELS=DIR.
package models
