// Package packaging holds what make install and make dist need, and their test.
package packaging
