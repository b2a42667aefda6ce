package jobfile

import "testing"

func TestStatedSizeAndChecksum(t *testing.T) {
	plain := parse(t, program+inputs(1))
	for _, spelling := range []string{"0a1b2c3d", "A1B2C3D", "0x0A1B2C3D", "adler32:0a1b2c3d", "ADLER32=0a1b2c3d", "AD:a1b2c3d", "1:0a1b2c3d"} {
		j := parse(t, program+inputs(1)+"size = 0\nchecksum = "+spelling+"\n")
		if in := j.Inputs[0]; in.Adler32 != "0a1b2c3d" || in.Size == nil || *in.Size != 0 {
			t.Errorf("%s: got %+v", spelling, in)
		}
		if j.Work() != plain.Work() || j.Digest() == plain.Digest() {
			t.Errorf("%s: want the same work in another description", spelling)
		}
	}
}
