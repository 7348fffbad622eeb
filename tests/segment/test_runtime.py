import numpy as np

from cavum.segment import runtime


def test_a_worker_compiles_each_shape_once_on_its_own_threads_and_notices_a_new_file(tmp_path, monkeypatch):
    compiled = []

    def write_network(highest):
        """OpenVINO's own format serves as well as ONNX, and can be written by hand."""
        port = '<port id="0" precision="FP32" names="{}"><dim>1</dim><dim>4</dim></port>'
        (tmp_path / "network").write_text(f"""<net name="n" version="11"><layers>
            <layer id="0" name="x" type="Parameter" version="opset1"><data shape="1,4" element_type="f32"/>
              <output>{port.format("x")}</output></layer>
            <layer id="1" name="c" type="Clamp" version="opset1"><data min="0" max="{highest}"/>
              <input>{port.format("")}</input><output>{port.format("y").replace('id="0"', 'id="1"')}</output></layer>
            <layer id="2" name="y" type="Result" version="opset1"><input>{port.format("")}</input></layer>
            </layers><edges><edge from-layer="0" from-port="0" to-layer="1" to-port="0"/>
            <edge from-layer="1" from-port="1" to-layer="2" to-port="0"/></edges></net>""")

    def counted(*arguments, compile=runtime._compile):
        compiled.append(compile(*arguments))
        return compiled[-1]

    def clamped(size):
        return runtime.Network(tmp_path / "network")({"x": np.arange(size, dtype=np.float32)})[0].tolist()

    monkeypatch.setattr(runtime, "_compile", counted)
    monkeypatch.setattr(runtime, "_compiled", runtime._Compiled())
    monkeypatch.setenv("CAVUM_THREADS", "1")
    runtime.reuse_networks()
    write_network(2)
    assert [clamped(size) for size in (4, 3, 4, 4, 3)][2:] == [[0, 1, 2, 2], [0, 1, 2, 2], [0, 1, 2]]
    assert [one.get_property("INFERENCE_NUM_THREADS") for one in compiled] == [1, 1]
    write_network(1)
    assert clamped(4) == [0, 1, 1, 1]
