package glownet;

import glownet.Glownet.Image;
import glownet.Glownet.Tensor;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Where a run's inputs come from and where its outputs go, by their names in the model. An output that is not named is
 * not read back, and not even computed unless it is carried.
 *
 * <p>Each setter changes this run and returns it. A run can be used for every frame: its images and tensors are read
 * anew each time, and naming an input or an output again replaces it.
 */
public final class Run {
    private final Map<String, Input> inputs = new LinkedHashMap<>();
    private final Map<String, Output> outputs = new LinkedHashMap<>();

    public Run() {}

    public Run input(String name, Image source) {
        return add(Input.of(name, source));
    }

    public Run input(String name, FrameSource source) {
        return add(Input.of(name, source));
    }

    public Run input(String name, Tensor tensor) {
        return add(Input.of(name, tensor));
    }

    /**
     * A kept output of another network on the same {@link Device}, which is copied on the GPU. That network's run
     * must have been submitted, and not yet read back. To prepare this run, it is enough that it has been prepared.
     */
    public Run input(String name, Glownet network, String output) {
        Input input = new Input(name);
        input.network = network.handle;
        input.output = Objects.requireNonNull(output, "output");
        return add(input);
    }

    /** A tensor that holds a picture. Like an image, it is padded if its sides must be a multiple of some number. */
    public Run picture(String name, Tensor tensor) {
        Input input = Input.of(name, tensor);
        input.isPicture = true;
        return add(input);
    }

    /** The run's last step draws this output. */
    public Run draw(String name, Image target) {
        return add(new Output(name, Objects.requireNonNull(target, "target")));
    }

    /** This output stays on the GPU, to be read or to feed another network. */
    public Run keep(String name) {
        return add(new Output(name, null));
    }

    private Run add(Input input) {
        inputs.put(Objects.requireNonNull(input.name, "name"), input);
        return this;
    }

    private Run add(Output output) {
        outputs.put(Objects.requireNonNull(output.name, "name"), output);
        return this;
    }

    /** The caller must hold the lock of {@code reader}, so that no thread can close the networks that feed it. */
    Lists listsFor(Handle reader) {
        Lists lists = new Lists(true, inputs.values().toArray(new Input[0]), outputs.values().toArray(new Output[0]));
        for (Input input : lists.inputs) {
            if (input.network != null) {
                input.network.requireReadableBy(reader);
            }
        }
        return lists;
    }

    /** A run as native code takes it. Without names, the lists are in the model's order. */
    static final class Lists {
        final boolean hasNames;
        final Input[] inputs;
        final Output[] outputs;

        private Lists(boolean hasNames, Input[] inputs, Output... outputs) {
            this.hasNames = hasNames;
            this.inputs = inputs;
            this.outputs = outputs;
        }

        static Lists of(Image source) {
            return new Lists(false, new Input[] {Input.of(null, source)});
        }

        static Lists of(FrameSource source) {
            return new Lists(false, new Input[] {Input.of(null, source)});
        }

        static Lists of(Image source, Image target) {
            Output first = new Output(null, Objects.requireNonNull(target, "target"));
            return new Lists(false, new Input[] {Input.of(null, source)}, first);
        }

        static Lists of(Tensor[] tensors) {
            Input[] inputs = new Input[tensors.length];
            for (int i = 0; i < inputs.length; i++) {
                inputs[i] = Input.of(null, tensors[i]);
            }
            return new Lists(false, inputs);
        }
    }

    /** Exactly one of its image, frame, tensor and network is set. */
    static final class Input {
        final String name;
        Image image;
        FrameSource frame;
        Tensor tensor;
        boolean isPicture;
        Handle network;
        String output;

        Input(String name) {
            this.name = name;
        }

        static Input of(String name, Image source) {
            Input input = new Input(name);
            input.image = Objects.requireNonNull(source, "source");
            return input;
        }

        static Input of(String name, FrameSource source) {
            Input input = new Input(name);
            input.frame = Objects.requireNonNull(source, "source");
            return input;
        }

        static Input of(String name, Tensor tensor) {
            Input input = new Input(name);
            input.tensor = Objects.requireNonNull(tensor, "tensor");
            return input;
        }
    }

    static final class Output {
        final String name;
        /** Null if the output is kept for reading. */
        final Image target;

        Output(String name, Image target) {
            this.name = name;
            this.target = target;
        }
    }
}
